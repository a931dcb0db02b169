"""Which of Feishu's requests are taken, from whom, and for which conversation."""

import json

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.feishu.state import DIRECT, GENERAL, RANDOM, SHARED, TENANT, TOPICS
from threadcrew.app.installation_worker.checks import check
from threadcrew.domain.task.effects import Dispatch
from threadcrew.platforms.feishu import encryption
from threadcrew.platforms.feishu.inbound import FeishuInbound

HOUR = 3600


def test_the_vendors_example_is_decrypted():
    assert (
        encryption.decrypt("test key", b'{"encrypt":"P37w+VZImNgPEO1RBhJ6RtKl7n6zymIbEG1pReEzghk="}') == b"hello world"
    )


def test_the_challenge_is_answered_only_with_the_key_and_the_token(crew, feishu):
    status, reply = crew.request(*feishu.webhook(feishu.challenge("abc-1")))
    assert (status, json.loads(reply)) == (200, {"challenge": "abc-1"})
    wrong_key = crew.request(*feishu.webhook(feishu.challenge(), secret="wrong"))
    assert wrong_key[0] == 401
    assert crew.request(*feishu.webhook(feishu.challenge() | {"token": "wrong"})) == wrong_key
    assert crew.request("/feishu/events", {}, json.dumps(feishu.challenge()).encode()) == wrong_key


@pytest.mark.parametrize("header", [{"token": "wrong"}, {"token": ""}, {"app_id": "cli_another"}])
def test_an_event_with_another_token_or_of_another_app_is_refused(crew, feishu, header):
    said, before = feishu.say("hello"), dict(crew.table.rows)
    said.body["header"] |= header
    assert (crew.deliver(feishu, said), crew.table.rows) == (401, before)


@pytest.mark.parametrize("name", ["x-lark-request-timestamp", "x-lark-request-nonce", "x-lark-signature"])
def test_each_signed_header_counts(crew, feishu, name):
    path, headers, body = feishu.webhook(feishu.say("hello").body)
    assert crew.request(path, headers | {name: headers[name] + "0"}, body)[0] == 401


@pytest.mark.parametrize("timestamp", [None, "Monday, 09-Nov-20 23:33:53 CST"])
def test_the_last_retry_is_taken_once_and_a_later_replay_is_refused(crew, feishu, timestamp):
    path, headers, body = feishu.webhook(feishu.say("hello").body)
    if timestamp:
        signed = encryption.signature(feishu.config["encrypt_key"], timestamp, headers["x-lark-request-nonce"], body)
        headers |= {"x-lark-request-timestamp": timestamp, "x-lark-signature": signed}
    for passed_s, status in ((7.1 * HOUR, 200), (0.8 * HOUR, 200), (0.2 * HOUR, 401)):
        crew.clock.now += passed_s
        assert crew.request(path, headers, body)[0] == status
        crew.settle()
    assert len(feishu.posts) == 1


def test_a_message_that_comes_under_a_second_event_id_is_answered_once(crew, feishu):
    said = crew.tell(feishu, "hello")
    said.body["header"]["event_id"] = "another"
    assert crew.deliver(feishu, said) == 200
    crew.settle()
    assert len(feishu.posts) == 1


def test_another_tenants_event_stores_nothing(crew, feishu):
    said, before = feishu.say("hello"), dict(crew.table.rows)
    said.body["header"]["tenant_key"] = "1111111111111111"
    assert (crew.deliver(feishu, said), crew.table.rows) == (200, before)


def test_talk_in_a_group_stores_nothing_and_costs_no_call(crew, feishu):
    before, calls = dict(crew.table.rows), len(feishu.calls)
    said = crew.tell(feishu, "lunch, <@bob>? @_all", mention=False)
    crew.tell(feishu, "yes", "bob", quoting=said, mention=False)
    assert (crew.table.rows, len(feishu.calls)) == (before, calls)


@pytest.mark.parametrize("room", [GENERAL, TOPICS, DIRECT])
def test_a_follow_up_needs_no_mention(crew, feishu, room):
    first = crew.tell(feishu, "my project is marmalade", room=room)
    crew.tell(feishu, "which is it?", after=first, mention=False)
    assert feishu.texts(first) == ["concierge answers: my project is marmalade", "concierge answers: which is it?"]
    assert "marmalade" in crew.model.calls[1].user


def test_what_is_for_someone_else_is_no_follow_up(crew, feishu):
    first = crew.tell(feishu, "hello")
    crew.tell(feishu, "<@bob> look at this", after=first, mention=False)
    crew.tell(feishu, "nice", "bob", first, mention=False)
    crew.tell(feishu, "thanks", after=first, mention=False)
    assert len(crew.model.calls) == 1


@pytest.mark.parametrize("request_text", ["where is lunch?", "help"])
@pytest.mark.parametrize(("starter", "answers"), [("alice", 2), ("bob", 1)])
def test_follow_ups_need_a_mention_in_a_thread_that_someone_else_began(crew, feishu, starter, answers, request_text):
    root = crew.tell(feishu, "lunch?", starter, mention=False)
    crew.tell(feishu, request_text, after=root)
    crew.tell(feishu, "see above", after=root, mention=False)
    assert len(feishu.texts(root)) == answers


def test_a_request_in_a_thread_is_answered_though_its_first_message_cannot_be_read(crew, feishu):
    root = crew.tell(feishu, "lunch?", "bob", mention=False)
    feishu.fail("complete", "500")
    assert feishu.texts(crew.tell(feishu, "where?", after=root)) == ["concierge answers: where?"]


def test_a_follow_up_may_name_a_bot_whose_name_begins_with_all(crew, feishu):
    crew.configure(bots={"allocator": BOTS["writer"]})
    first = crew.tell(feishu, "hello")
    for text in ("@_all lunch!", "@allocator share it out"):
        crew.tell(feishu, text, after=first, mention=False)
    assert crew.model.bots == ["concierge", "allocator"]


def test_a_message_that_was_recalled_before_its_event_was_sent_gets_no_answer(crew, feishu):
    said = feishu.say("oops", room=DIRECT)
    said.body["event"]["message"]["content"] = ""
    assert crew.deliver(feishu, said) == 200
    crew.settle()
    assert feishu.posts == []


def test_an_outsider_is_refused_and_a_member_of_the_same_group_is_not(crew, feishu):
    refused, served = (crew.tell(feishu, "hello", author, room=SHARED) for author in ("stranger", "alice"))
    assert (feishu.statuses(refused), feishu.statuses(served)[-1]) == (["failed"], "done")
    assert len(crew.model.calls) == 1


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
def test_a_member_outside_the_apps_contacts_is_served_by_name(crew, feishu, room):
    feishu.contacts.clear()
    crew.tell(feishu, "hello", room=room)
    assert 'The request is by "Alice"' in crew.model.calls[0].user


def test_a_request_outlasts_a_failed_look_up(crew, feishu):
    feishu.fail("look", "500", "429")
    said = crew.tell(feishu, "hello")
    crew.wait(60)
    assert feishu.texts(said) == ["concierge answers: hello"]


def test_who_leaves_the_company_has_their_task_stopped(crew, feishu):
    said = crew.tell(feishu, "hello", hold=Dispatch)
    assert crew.deliver(feishu, feishu.deactivate("alice")) == 200
    crew.wait(120, hold=Dispatch)
    assert not crew.task(said).unfinished
    assert crew.model.calls == []


def test_the_installation_ends_when_the_app_is_disabled_and_not_when_it_leaves_a_group(crew, feishu):
    said, key = crew.tell(feishu, "hello"), f"feishu:{TENANT}"
    assert crew.deliver(feishu, feishu.remove_bot(RANDOM)) == 200
    crew.clock.now += HOUR
    for status, is_linked in ((2, True), (4, True), (1, False)):
        feishu.activate_status = status
        check(crew.deployment, key)
        assert (crew.store.installations.get(key).ended_by is None) == is_linked
    assert feishu.texts(said) == ["concierge answers: hello"]


def plan_in(crew, feishu, room):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    plan = question(feishu, crew.tell(feishu, "write a report", room=room))
    return plan, next(iter(plan.buttons.values()))


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
def test_the_authors_press_counts_once(crew, feishu, room):
    press = feishu.press(*plan_in(crew, feishu, room))
    assert [crew.deliver(feishu, press) for _ in range(2)] == [200, 200]
    crew.settle()
    assert crew.model.bots.count("researcher") == 1


def test_anothers_press_is_refused_in_private(crew, feishu):
    plan, yes = plan_in(crew, feishu, GENERAL)
    posts = len(feishu.posts)
    crew.press(feishu, plan, "", "bob", value=yes)
    told = [name for name, _ in feishu.ephemeral_messages]
    told += [name for post in feishu.posts[posts:] for name in feishu.chats[post.place.room].members]
    assert ("researcher" in crew.model.bots, told) == (False, ["bob"])


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
def test_a_press_on_a_forwarded_card_is_made_in_the_chat_that_it_was_forwarded_to(crew, feishu, room):
    press = feishu.press(*plan_in(crew, feishu, room), "bob", room=RANDOM)
    address = FeishuInbound(*feishu.app).read(feishu.webhook(press.body)[2]).message.address
    assert (address.room, address.thread) == (RANDOM, "")


def test_a_button_that_is_not_ours_is_acknowledged_with_an_object(crew, feishu):
    press = feishu.press(*plan_in(crew, feishu, GENERAL))
    press.body["event"]["action"]["value"] = "no object"
    assert crew.request(*feishu.webhook(press.body)) == (200, "{}")
