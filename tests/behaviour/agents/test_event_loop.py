"""The agent loop leaves the event loop free to renew its lease, and does no needless work for a plain answer."""

import threading

from threadcrew.agents import agent_loop, steering
from threadcrew.agents.context import window


def test_the_history_is_read_in_another_thread_and_a_plain_answer_looks_for_no_hints(crew, slack, monkeypatch):
    threads = {}

    def watch(module, name):
        function = getattr(module, name)

        def watched(*arguments, **keywords):
            threads[name] = threading.current_thread()
            return function(*arguments, **keywords)

        monkeypatch.setattr(module, name, watched)

    watch(agent_loop, "Calls")
    watch(window, "history_for")
    watch(steering, "with_hints")
    crew.tell(slack, "@writer a poem")
    assert (threads["history_for"] is threads["Calls"], "with_hints" in threads) == (False, False)
