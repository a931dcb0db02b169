"""`make soak`: sends many messages through a local stack that is being disturbed, and checks every answer.

By default each engine gets 2,000 messages in 100 conversations on all the platforms. Eight conversations are active at
a time, each with up to five unanswered messages, which join in bursts, or are taken as hints when a step is retried.
A fifth of those in Slack, Telegram and Discord have a file, and count as lost unless the model is shown it.
A tenth of the messages are delivered again. Each outside platform gives 20 429s and loses 20 responses.
`dying_process.py` and `dying_functions.py` add the kills.

Nobody writes in Discord around a restart, because its Gateway does not redeliver.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, wait
from pathlib import Path

from tests.fakes.platforms import REPEATING
from tests.soak import traffic
from tests.soak.dying_functions import DyingFunctions
from tests.soak.dying_process import DyingProcess
from tests.soak.tally import Seen, parts_answered, tally
from tests.stack import ENGINES, Stack

LIMITS = {"lease_s": 15, "waiting_per_author": 100, "waiting_per_bot": 100}
SWEEP_EVERY_S = 15


def drive(stack, people, trouble):
    """Until the writers are done and the stack has nothing in hand, since a repeat could come until then."""
    swept_at, deadline = time.monotonic(), float("inf")
    with people.flowing() as conversations:
        while time.monotonic() < deadline:
            done, going = wait(conversations, 0.5 if stack.is_emulated else 0.05, FIRST_EXCEPTION)
            for conversation in done:
                conversation.result()
            trouble.keep_up()
            people.read_answers()
            if time.monotonic() > swept_at + SWEEP_EVERY_S:
                if stack.is_emulated:
                    stack.sweep()
                swept_at = time.monotonic()
                print(f"{len(people.sent)} sent, {len(people.answered)} answered", flush=True)
            if not going:
                if is_at_rest(stack):
                    return True
                deadline = min(deadline, time.monotonic() + traffic.PATIENCE_S)
                time.sleep(1)
    return False


def is_at_rest(stack):
    pending = stack.deployment.store.overdue(time.time() + 24 * 3600)
    return not (pending.tasks or pending.conversations)


def soak(folder, engine, messages, seed):
    happened, began = [], time.monotonic()
    with Stack(folder, engine, **LIMITS) as stack:
        stack.start()
        people = traffic.Traffic(stack, messages, seed, happened)
        trouble = (DyingFunctions if stack.is_emulated else DyingProcess)(stack, people, messages, seed, happened)
        came_to_rest = drive(stack, people, trouble)
        posts = [
            Seen((chat.name, post.place), post.text, (chat.name, post.id) in trouble.unconfirmed)
            for chat in people.chats
            for post in chat.posts
        ]
    counts = tally(people.sent, posts)
    happened += [traffic.BURST for post in posts for part in parts_answered(post.text) if len(part) > 1]
    happened += [traffic.HINTED] * len(counts.hinted)
    seconds, conversations = time.monotonic() - began, len(set(people.sent.values()))
    print(f"\n{engine.title()}, seed {seed}: {len(people.sent)} messages, {conversations} threads, {seconds:.0f} s\n")
    problems = report(trouble.kinds, Counter(happened), counts, people.sent)
    return problems + ["the stack did not come to rest"] * (not came_to_rest)


def report(planned, happened, counts, sent):
    """Prints the figures, and returns what is wrong with them."""
    required = (*traffic.KINDS, traffic.BURST, traffic.HINTED, *planned)
    for kind in dict.fromkeys([*required, *happened]):
        print(f"{happened[kind]:6}  {kind}")
    print()
    for name, numbers in counts.faults.items():
        print(f"{len(numbers):6}  {name.replace('_', ' ')}")
    for name in REPEATING:
        print(f"{sum(sent[n][0] == name for n in counts.unavoidable):6}  repeats that {name.title()} makes unavoidable")
    print(f"{len(counts.other_posts):6}  posts that are no answer")
    for post in counts.other_posts:
        print(f"        {post.conversation}: {post.text!r}")
    problems = [f"{name}: message {n} in {sent.get(n)}" for name, numbers in counts.faults.items() for n in numbers]
    return problems + [f"never happened: {kind}" for kind in required if not happened[kind]]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1, help="fixes the disturbances, but not how processes interleave")
    parser.add_argument("--engine", choices=ENGINES, help="only this one")
    options = parser.parse_args()
    for engine in [options.engine] if options.engine else ENGINES:
        folder = Path(tempfile.mkdtemp(prefix="threadcrew-soak-"))
        print(f"The stack is in {folder}, which is kept if the soak fails.", flush=True)
        if problems := soak(folder, engine, options.messages, options.seed):
            sys.exit("\n".join(problems))
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
