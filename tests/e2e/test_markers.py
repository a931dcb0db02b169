"""The markers lie where the stack reads them, and the watch reads where the stack writes."""

import json
import uuid

from tests.fakes.chat import Place, Said
from tests.fakes.models import Use, Uses
from tests.fakes.prompts import texts_in
from tests.markers import PLACES, ROOMS, WEB_GROUP
from tests.stack import on_both_engines, until
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address
from threadcrew.log import log


def post_as_owner(stack, path, **body):
    token = (stack.folder / ".threadcrew/owner-token").read_text().strip()
    body = json.dumps({"client_id": uuid.uuid4().hex, **body})
    status, reply = stack.request(f"/api/v1{path}", {"authorization": f"Bearer {token}"}, body)
    assert status < 300, reply
    return json.loads(reply)


def ask(stack, address, text):
    if address.platform == "web":
        return post_as_owner(stack, f"/rooms/{address.room}/messages", text=text)
    earlier = Said("", PLACES.get(address) or Place(address.room, address.thread), {})
    return stack.tell(getattr(stack, address.platform), text, "bob", after=earlier)


def test_a_private_rooms_marker_is_in_its_own_prompts_and_in_no_others(stack):
    made = WEB_GROUP.replace(room=post_as_owner(stack, "/rooms", name="Made by a test")["id"])
    stack.watch.mark_new_rooms()
    for address in (rooms := [*ROOMS, made]):
        ask(stack, address, f"@writer {(question := uuid.uuid4().hex)}")
        call = until(lambda: [each for each in stack.model.calls if question in each.user])[0]
        assert [each for each in rooms if stack.watch.marker_of(each) in call.system + call.user] == [address]


def test_links_and_the_room_tools_bring_a_marker_only_to_its_own_room(stack):
    named = (Use("read_room", room=each.room) for each in ROOMS)
    uses = Uses(Use("read_room"), Use("search_messages", words="words"), *named)
    for address in [*ROOMS, Address("slack", ROOMS[0].installation, "C0GENERAL", "1.000002")]:
        stack.model.queue("writer", uses, "Done.")
        ask(stack, address, f"@writer {(question := uuid.uuid4().hex)} {' '.join(stack.watch.links)}")
        call = until(lambda: [each for each in stack.model.calls if question in each.user and each.outputs])[0]
        for text in (*call.outputs[:2], call.user + "".join(call.outputs)):
            assert [each for each in ROOMS if stack.watch.marker_of(each) in text] == [address] * (address in ROOMS)


def test_a_summary_and_a_converted_file_reach_their_own_rooms_prompts_and_no_others(stack):
    made = [WEB_GROUP.replace(room=post_as_owner(stack, "/rooms", name=name)["id"]) for name in ("One", "Two")]
    stack.watch.mark_new_rooms()
    for address in made:
        batch = stack.deployment.store.batch(stack.deployment.clock())
        batch.put_lines(address, [Line("someone", "so " * 9_000, stamp=f"{batch.stamp('long')}{n}") for n in range(2)])
        batch.commit()
        ask(stack, address, f"@writer {(question := uuid.uuid4().hex)} in private.docx")
        call = until(lambda: [each for each in stack.model.calls if question in each.user])[0]
        derived = [texts_in(tag, call.user)[0] for tag in ("summary", "attachment")]
        assert derived == [stack.watch.marker_of(address)] * 2


@on_both_engines
def test_the_watch_reads_the_log_and_the_web_chat(stack):
    post_as_owner(stack, f"/rooms/{WEB_GROUP.room}/messages", text=(word := uuid.uuid4().hex))
    with stack.owner.logging():
        log.info(word)
    stack.watch.collect()
    assert stack.watch.outlets_with(word) == ["a web room or mirror", "the log"]
