"""Times a step of a peer's bot against a step of a local bot, from a mention in Slack to its answer.

Three emulated stacks share the machine: the caller, a hub and the bot's home. Both bots use the same instant model.
"""

import time

from tests.bench.rounds import ROUNDS, WARM_UP, in_turns
from tests.federation import Federation


def measure(folder):
    with Federation(folder, wired=False, emulated=("hub", "acme", "globex")) as federation:
        federation.start().add_bot("translator.globex")
        acme = federation.acme

        def timed(bot):
            started, said = time.perf_counter(), federation.ask(f"@{bot} What is new?")
            assert acme.outcome(acme.slack, said) == "done"
            return acme.slack.posts[-1].at - started

        contenders = {"remote": lambda: timed("translator.globex"), "local": lambda: timed("writer")}
        in_turns(WARM_UP, **contenders)
        remote, local = in_turns(ROUNDS, **contenders).values()
    yield "remote step ÷ local step", remote / local, 3, f"{remote * 1000:.0f} ms ÷ {local * 1000:.0f} ms"
