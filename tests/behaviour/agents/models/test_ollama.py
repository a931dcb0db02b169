"""Ollama drops the start of a request that is past its context, and says nothing."""

import pytest

from tests.behaviour.agents.models.test_limits import SHORTENED, long_thread  # noqa: F401
from tests.fakes.providers.ollama import Ollama


@pytest.fixture
def ollama(server):
    server.ollama = Ollama()
    return server.ollama


@pytest.mark.parametrize("keys", [{}, {"name": "Qwen3:32B"}, {"context_tokens": 32_000}], ids=str)
def test_a_long_request_is_shortened_with_a_note_and_loses_no_message(crew, slack, use, ollama, long_thread, keys):  # noqa: F811
    use(**keys)
    said = crew.tell(slack, "and so? " + "detail " * 400, after=long_thread)
    assert (ollama.dropped, SHORTENED in slack.texts(said)[-1]) == ([], True)
    assert "START-0" in crew.model.last("concierge").user


def test_a_short_request_fits_the_smallest_default_context(crew, slack, use, ollama):
    use()
    assert slack.texts(crew.tell(slack, "hello")) == ["concierge answers: hello"]


def test_a_request_that_cannot_fit_pauses_and_goes_on_once_the_context_is_larger(crew, slack, use, ollama):
    use()
    ollama.loaded["qwen3-32b:latest"] = 131_072  # by another client, and Ollama loads it anew for us
    said = crew.tell(slack, "@writer " + "detail " * 3_000)
    assert ("too long for the model" in slack.texts(said)[-1], crew.model.calls) == (True, [])
    ollama.context_length = 32_768
    crew.tell(slack, "continue", after=said)
    assert (slack.statuses(said)[-1], SHORTENED in "".join(slack.texts(said))) == ("done", False)


def test_another_server_is_asked_only_once_whether_it_is_ollama(crew, slack, use, server):
    use()
    assert [slack.statuses(crew.tell(slack, words))[-1] for words in ("one", "two")] == ["done", "done"]
    assert [each.path for each in server.ollama_requests] == ["/api/ps"]
