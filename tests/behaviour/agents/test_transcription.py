"""Voice notes and audio are heard by the model `transcription`."""

import email

import pytest

from tests.fakes.chat import Sent
from tests.fakes.files import saved
from tests.fakes.models import Use
from tests.fakes.server import Response, Server
from tests.simulation import MODEL

WORDS, KEY = "When does the ferry leave?", "the-key-for-audio"
VOICE = Sent("voice.ogg", saved("voice.ogg").content, "audio/ogg", is_voice=True)
SUFFIXES = (".flac", ".m4a", ".mp3", ".mp4", ".ogg", ".wav", ".webm")


class AudioEndpoint(Server):
    """As OpenAI's: it tells a file's format by its name."""

    def __init__(self):
        super().__init__()
        self.heard, self.failures, self.words = [], [], WORDS

    def respond(self, request):
        if self.failures:
            return Response({"error": {"message": "no"}}, self.failures.pop(0))
        if request.path != "/v1/audio/transcriptions" or request.headers["authorization"] != f"Bearer {KEY}":
            return Response({"error": {"message": f"Incorrect API key: {request.headers['authorization']}"}}, 401)
        form = email.message_from_bytes(
            f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode() + request.raw
        )
        (file,) = (part for part in form.get_payload() if part.get_filename())
        if not file.get_filename().endswith(SUFFIXES):
            return Response({"error": {"message": "Invalid file format."}}, 400)
        self.heard.append(file.get_payload(decode=True))
        return Response({"text": f" {self.words}"})


@pytest.fixture
def listen_with(crew):
    with AudioEndpoint() as endpoint:

        def listen_with(key=KEY):
            hearing = {"provider": "openai", "name": "whisper-1", "base_url": f"{endpoint.url}/v1", "api_key": key}
            crew.configure(models={"chat": MODEL, "transcription": hearing})
            return endpoint

        yield listen_with


@pytest.fixture
def endpoint(listen_with):
    return listen_with()


def test_a_voice_note_alone_is_a_request_and_the_room_sees_what_was_heard(crew, chat, endpoint):
    said = crew.tell(chat, "", files=[VOICE])
    assert chat.texts(said) == [f"🎙 Heard: “{WORDS}”", f"concierge answers: {WORDS}"]
    assert (endpoint.heard, chat.statuses(said)[-1]) == ([VOICE.content], "done")


def test_what_was_heard_is_history_and_every_step_has_it(crew, chat, endpoint):
    said = crew.tell(chat, "@researcher @writer", files=[VOICE])
    crew.tell(chat, "@editor and back?", after=said)
    assert [crew.model.last(bot).request for bot in ("researcher", "writer", "report")] == [WORDS] * 3
    assert (f"[spoken] {WORDS}" in crew.model.last("editor").user, len(endpoint.heard)) == (True, 1)


def test_an_audio_file_or_anothers_voice_is_an_attachment_and_gives_no_orders(crew, slack, endpoint):
    theirs = crew.tell(slack, "listen", "bob", mention=False, files=[VOICE])
    crew.tell(slack, "sum up", quoting=theirs, files=[Sent("talk", saved("voice.mp3").content)])
    (call,) = crew.model.calls
    assert (call.request, call.user.count(WORDS)) == ("sum up", 2)


def test_a_bot_can_have_an_earlier_recording_heard(crew, slack, endpoint):
    root = crew.tell(slack, "hello")
    crew.tell(slack, "for the record", "bob", after=root, mention=False, files=[VOICE])
    crew.model.queue("concierge", Use("open_file", name="voice"))
    crew.tell(slack, "what did Bob say?", after=root)
    assert WORDS in crew.model.calls[-1].user


def test_without_that_model_the_answer_names_the_key(crew, chat):
    (answer,) = chat.texts(crew.tell(chat, "", files=[VOICE]))
    assert ("models.transcription" in answer, crew.model.calls) == (True, [])


@pytest.mark.parametrize(("failures", "words", "answer"), [([400], WORDS, "did not take"), ([], "", "No speech")])
def test_a_voice_note_that_gives_no_words_gets_the_reason(crew, slack, endpoint, failures, words, answer):
    endpoint.failures, endpoint.words = failures, words
    (text,) = slack.texts(crew.tell(slack, "", files=[VOICE]))
    assert (answer in text, crew.model.calls) == (True, [])


def test_an_outage_of_the_endpoint_is_waited_out(crew, slack, endpoint):
    endpoint.failures = [503, 429, 500, 503]
    said = crew.tell(slack, "", files=[VOICE])
    crew.wait(300)
    assert slack.texts(said)[-1] == f"concierge answers: {WORDS}"


def test_a_wrong_key_pauses_the_task_until_it_is_mended(crew, slack, listen_with):
    listen_with("k3yTh4tIsWr0ng77xq")
    said = crew.tell(slack, "", files=[VOICE])
    assert [words in slack.texts(said)[0] for words in ("models.transcription", "k3yTh4tIsWr0ng77xq")] == [True, False]
    assert crew.worker(crew).try_model("transcription").words is not None
    listen_with()
    crew.wait(120)
    assert slack.texts(said)[-1] == f"concierge answers: {WORDS}"
    assert crew.worker(crew).try_model("transcription").words is None


def test_a_forwarded_voice_note_is_no_word_of_its_senders(crew, telegram, endpoint):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Quentin"}
    crew.tell(telegram, "", room=111, mention=False, files=[VOICE], forward_origin=origin)
    (call,) = crew.model.calls
    assert (call.request, WORDS in call.user, "control" in call.tools) == ("", True, False)


def test_a_silent_recording_is_heard_once_however_often_a_bot_opens_it(crew, slack, endpoint):
    root, endpoint.words = crew.tell(slack, "hello"), ""
    crew.tell(slack, "for the record", "bob", after=root, mention=False, files=[VOICE])
    crew.model.queue("concierge", *[Use("open_file", name="voice")] * 4)
    crew.tell(slack, "what did Bob say?", after=root)
    assert (len(endpoint.heard), slack.texts(root)[-1].count("No speech")) == (1, 1)


def test_a_voice_note_keeps_its_place_in_a_burst(crew, slack, endpoint):
    note = slack.say("", files=[VOICE])
    assert [crew.deliver(slack, each) for each in (note, slack.say("no, sorry, Tuesday", after=note))] == [200, 200]
    crew.settle()
    assert crew.model.calls[-1].request == f"{WORDS}\nno, sorry, Tuesday"
