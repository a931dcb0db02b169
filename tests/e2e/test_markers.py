"""The markers lie where the stack reads them, and the watch reads where the stack writes."""

import json
import uuid

from tests.fakes.chat import Place, Said
from tests.markers import ROOMS, Watch, marker_of, question_in
from tests.stack import until


def say_on_the_web(stack, address, text):
    token = (stack.folder / ".threadcrew/owner-token").read_text().strip()
    body = {"client_id": uuid.uuid4().hex, "text": text, "thread": address.thread}
    path, headers = f"/api/v1/rooms/{address.room}/messages", {"authorization": f"Bearer {token}"}
    status, reply = stack.request(path, headers, json.dumps(body))
    assert status < 300, reply


def ask(stack, address, text):
    if address.platform == "web":
        return say_on_the_web(stack, address, text)
    earlier = Said("", Place(address.room, address.thread or None), {})
    return stack.tell(getattr(stack, address.platform), text, "bob", after=earlier)


def test_a_private_rooms_marker_is_in_its_own_prompts_and_in_no_others(stack):
    for room, address in ROOMS.items():
        ask(stack, address, f"@writer {question_in(room)}")
        call = until(lambda: [each for each in stack.model.calls if question_in(room) in each.user])[0]  # noqa: B023
        assert [each for each in ROOMS if marker_of(each) in call.system + call.user] == [room]


def test_the_watch_reads_the_log_and_the_web_chat(stack):
    watch, word = Watch(stack), "A-MARKER-OF-THIS-WATCH-ALONE"
    watch.markers.add(word)
    say_on_the_web(stack, ROOMS["WEB-GROUP"], word)
    stream = {"logGroupName": stack.resources["Logs"], "logStreamName": "leaking"}
    stack.aws["logs"].create_log_stream(**stream)
    line = {"timestamp": int(stack.deployment.clock() * 1000), "message": json.dumps({"message": word})}
    stack.aws["logs"].put_log_events(**stream, logEvents=[line])
    watch.collect()
    assert watch.leaks() == [("a web room or mirror", word), ("the log", word)]
