"""What an author adds to work that its host has not claimed."""

from tests.behaviour.agents.test_transcription import KEY, VOICE, AudioEndpoint
from tests.behaviour.intake.test_bursts import FORWARD, send
from tests.simulation import MODEL


def test_what_telegram_has_split_joins_work_that_waits_for_its_host(crew, telegram, away):
    first = crew.tell(telegram, "@coder first")
    crew.wait(20)
    send(crew, telegram, "@coder fix this too", after=first)
    send(crew, telegram, "THE-FORWARD", after=first, mention=False, forward_origin=FORWARD)
    crew.wait(5)
    away.connect()
    (step,) = away.held
    assert ("THE-FORWARD" in step.work.request, "first\nfix this too" in step.work.request) == (True, True)
    assert len(telegram.texts(first)) == 1


def test_each_voice_note_is_heard_and_shown_once(crew, slack, away, configure):
    with AudioEndpoint() as endpoint:
        model = {"provider": "openai", "name": "whisper-1", "base_url": f"{endpoint.url}/v1", "api_key": KEY}
        configure(models={"chat": MODEL, "transcription": model})
        endpoint.words = "ONE"
        first = crew.tell(slack, "@coder", files=[VOICE])
        endpoint.words = "TWO"
        crew.tell(slack, "@coder", after=first, files=[VOICE])
        crew.tell(slack, "@coder THREE", after=first)
    away.connect()
    assert ["ONE\nTWO\nTHREE" in step.work.request for step in away.held] == [True]
    assert (len(endpoint.heard), sum("Heard" in text for text in slack.texts(first))) == (2, 2)
