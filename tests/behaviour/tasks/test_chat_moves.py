"""A Telegram group that becomes a supergroup has a new id, and numbers its messages from the start."""

import json
from itertools import permutations

import pytest

from tests.behaviour.cast import NEW_GROUP, reply, take
from tests.crews import planned, question, will_plan
from tests.designs import create, will_design
from tests.fakes.chat import Place, Said, Sent
from tests.fakes.models import BROKEN, Slowly, Use, echo
from tests.fakes.supergroups import SUPERGROUP, UpgradingTelegram
from tests.fakes.telegram import FORUM, GROUP
from tests.schedules import ASKING, REQUEST, runs, scheduled, will_draft
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch, FlushOutbox
from threadcrew.intake import webhooks
from threadcrew_infra.operations.traces import task_named
from threadcrew_infra.problem import Problem

THERE = Said("", Place(str(SUPERGROUP)), {})


@pytest.fixture
def telegram(crew):
    with UpgradingTelegram(crew.clock) as fake:
        crew.configure(telegram=fake.config, limits={"retry_delay_s": 0, "requests_per_author_per_minute": 100})
        yield fake


@pytest.fixture
def upgrade(crew, telegram):
    def upgrade(*chats, hold=()):
        for announcement in telegram.upgrade(*chats):
            take(crew, telegram, announcement, hold)

    return upgrade


@pytest.fixture
def before(crew, telegram):
    return lambda *words, **details: crew.tell(telegram, *words, room=GROUP, **details)


@pytest.fixture
def ask(crew, telegram):
    """Returns our last words in the supergroup."""
    return lambda *words, **details: reply(crew, telegram, *words, room=SUPERGROUP, **details)


def replied_to(post):
    return json.loads(post.fields.get("reply_parameters", "{}")).get("message_id")


@pytest.mark.parametrize("order", list(permutations(("old", "new", "messages"))), ids="-".join)
def test_bots_see_the_whole_history_in_order_whatever_arrives_first(crew, telegram, before, order):
    chatter, asked = before("FIRST", "bob", mention=False), before("@writer SECOND")
    old, new = telegram.upgrade()
    said = [telegram.say("THIRD", "bob", room=SUPERGROUP, mention=False), telegram.say("FOURTH", room=SUPERGROUP)]
    assert [each.id for each in said] == [chatter.id, asked.id]
    for name in order:
        for update in {"old": [old], "new": [new], "messages": [*said, *said]}[name]:
            take(crew, telegram, update)
    assert telegram.texts(THERE) == ["writer answers: FOURTH"]
    prompt = crew.model.last("writer").user
    places = [prompt.index(words) for words in ("FIRST", "SECOND", "answers: SECOND", "THIRD", "FOURTH")]
    assert (places, prompt.count("THIRD")) == (sorted(places), 1)
    assert (replied_to(telegram.posts[-1]), telegram.statuses(said[1])) == (int(said[1].id), ["received", "done"])


def test_a_message_that_is_read_just_before_the_move_is_recorded_comes_again(crew, telegram, before, monkeypatch):
    before("@writer FIRST")
    _, new = telegram.upgrade()
    said, receive = telegram.say("SECOND", room=SUPERGROUP), webhooks.receive
    telegram.fail("check", "500")

    def overtaken(*arguments):
        monkeypatch.undo()
        assert crew.deliver(telegram, new) == 200
        return receive(*arguments)

    monkeypatch.setattr(webhooks, "receive", overtaken)
    assert crew.deliver(telegram, said) == 503
    take(crew, telegram, said)
    assert "FIRST" in crew.model.last("writer").user
    assert telegram.texts(THERE) == ["writer answers: SECOND"]


def test_an_invited_group_is_found_without_any_announcement(crew, telegram, invite, ask):
    invite()
    crew.tell(telegram, "@writer FIRST", room=NEW_GROUP)
    telegram.upgrade(NEW_GROUP)
    assert ask("SECOND") == "writer answers: SECOND"
    assert "FIRST" in crew.model.last("writer").user


@pytest.mark.parametrize("chats", [[SUPERGROUP], [GROUP, SUPERGROUP]], ids=["new", "both"])
@pytest.mark.parametrize("is_announced", [True, False])
def test_a_configuration_that_names_the_new_id_loses_nothing(crew, telegram, host, before, ask, chats, is_announced):
    crew.configure(telegram=telegram.config | {"chats": [GROUP]})
    host.connect()  # a host is hung up on when it loses an installation
    crew.price = 1
    before("@writer FIRST")
    task = crew.task(before("@coder work", "olivia"))
    announcements = telegram.upgrade()
    for announcement in announcements if is_announced else ():
        take(crew, telegram, announcement)
    crew.configure(
        telegram=telegram.config | {"chats": chats},
        bots={"writer": {"rooms": [SUPERGROUP]}, "coder": {"host": "laptop", "roles": ["member"]}},
        limits={"room_monthly_dollars": {SUPERGROUP: 2}},
        builds={"hosts": ["laptop"], "roles": ["member"], "rooms": [SUPERGROUP]},
    )
    assert ask("@writer SECOND") == "writer answers: SECOND"
    assert "FIRST" in crew.model.last("writer").user
    host.finish("WORKED")
    assert (crew.store.tasks.get(task.id).state, telegram.texts(THERE)[-1]) == ("done", "WORKED")
    assert "$2.00" in ask("@writer THIRD")
    assert f"telegram:{GROUP}" in crew.store.hosts.get("laptop").installations
    assert crew.deployment.settings.builds.rooms == (str(GROUP),)
    assert [each.id for each in crew.store.installations.all() if not each.ended_by] == [str(GROUP)]


def test_no_group_is_unlinked_while_telegram_does_not_say_whether_it_has_moved(crew, telegram):
    telegram.upgrade()
    telegram.fail("check", "500")
    with pytest.raises(Problem, match=f"did not say whether {SUPERGROUP} is a linked group"):
        crew.configure(telegram=telegram.config | {"chats": [SUPERGROUP]})
    assert crew.store.installations.get(f"telegram:{GROUP}").ended_by is None


def test_a_strange_supergroup_gets_no_group_and_has_telegram_asked_once(crew, telegram, before):
    before("@writer THE-SECRET")
    telegram.upgrade()
    strange = [crew.tell(telegram, "hello", "stranger", room=-1007000000007) for _ in range(3)]
    assert (len(crew.model.calls), telegram.calls.count("getChatMember")) == (1, 1)
    assert ["is not linked" in text for text in telegram.texts(strange[0])] == [True]


def test_an_earlier_file_can_be_opened(crew, before, upgrade, ask):
    before("the notes", "bob", mention=False, files=[Sent("notes.txt", b"THE-NOTES")])
    upgrade()
    crew.model.queue("writer", Use("open_file", name="notes.txt"))
    ask("@writer what did Bob send?")
    assert "THE-NOTES" in crew.model.last("writer").outputs[0]


def test_an_edit_changes_its_own_message_and_not_the_groups_of_the_same_id(crew, telegram, before, upgrade, ask):
    old = before("OLD-WORDS", mention=False)
    upgrade()
    new = crew.tell(telegram, "NEW-WORDS", room=SUPERGROUP, mention=False)
    assert new.id == old.id
    take(crew, telegram, telegram.edit(new, "EDITED"))
    ask("@writer hello")
    prompt = crew.model.last("writer").user
    assert [words in prompt for words in ("OLD-WORDS", "NEW-WORDS", "EDITED")] == [True, False, True]


def test_a_reply_means_the_message_that_it_quotes_and_none_of_the_same_id(crew, telegram, before, upgrade, ask):
    before("@editor first")
    editors = telegram.posts[-1]
    upgrade()
    ask("@writer second")
    writers = telegram.posts[-1]
    assert writers.id == editors.id
    ask("@researcher third")
    assert ask("more", quoting=editors).startswith("researcher answers")
    assert ask("more", quoting=writers).startswith("writer answers")


def test_a_reply_to_a_person_is_not_taken_for_one_to_our_post_in_the_group(crew, telegram, before, upgrade, ask):
    before("@editor first")
    ours = telegram.posts[-1]
    before("@writer second")
    upgrade()
    telegram.number_from(ours.id)
    bobs = crew.tell(telegram, "BOBS-WORDS", "bob", room=SUPERGROUP, mention=False)
    assert ask("is that so?", quoting=bobs).startswith("writer answers")


@pytest.mark.parametrize("is_announced", [True, False])
def test_an_answer_and_its_file_follow_and_touch_no_message_of_the_same_id(crew, telegram, before, is_announced):
    crew.model.queue("writer", "A long line of the answer.\n\n" * 1200)
    asked = before("@writer hello", hold=Dispatch)
    announcements = telegram.upgrade()
    twin = telegram.say("unrelated", "bob", room=SUPERGROUP, mention=False)
    for update in [*announcements, twin] if is_announced else []:
        take(crew, telegram, update, Dispatch)
    crew.wait(30)
    (answer,) = telegram.showing("A long line")
    assert (answer.place, replied_to(answer)) == (THERE.place, None)
    assert [(place, name) for place, name, _ in telegram.files] == [(THERE.place, "answer.md")]
    assert (twin.id, telegram.statuses(twin), crew.unfinished()) == (asked.id, [], [])


def test_an_answer_that_began_to_stream_in_the_group_is_posted_whole(crew, telegram, before):
    def move():
        for announcement in telegram.upgrade():
            assert crew.deliver(telegram, announcement) == 200

    crew.model.queue("writer", Slowly("The first part. ", 10, "The second part. ", 10, "More. ", move, 10, "The end."))
    said = before("@writer hello")
    assert "The first part" in telegram.texts(said)[0]
    assert telegram.texts(THERE) == ["The first part. The second part. More. The end."]


def test_a_refusal_for_an_unlinked_group_that_has_moved_is_given_up(crew, telegram):
    crew.tell(telegram, "hello", room=NEW_GROUP, hold=FlushOutbox)
    telegram.upgrade(NEW_GROUP)
    crew.wait(60)
    assert (telegram.posts, crew.unfinished()) == ([], [])


@pytest.mark.parametrize(("command", "state"), [("stop", "stopped"), ("continue", "done")])
def test_a_paused_chain_is_listed_and_obeys_with_a_new_status_post(
    crew, telegram, before, upgrade, ask, command, state
):
    crew.model.reply = lambda _: BROKEN
    task = crew.task(before("@researcher @writer go"))
    assert task.state == "paused"
    crew.model.reply = echo
    upgrade()
    assert task.id in ask("status")
    ask(command)
    (status,) = [post for post in telegram.posts if post.is_status and post.place == THERE.place]
    assert crew.store.tasks.get(task.id).state == state
    assert f"steps finished: {state}" in status.text
    assert any("writer answers" in text for text in telegram.texts(THERE)) == (state == "done")


@pytest.mark.parametrize("by", ["word", "button"])
@pytest.mark.parametrize("asked_in", [GROUP, SUPERGROUP])
def test_a_plan_is_confirmed_wherever_it_was_shown(crew, telegram, before, upgrade, ask, asked_in, by):
    will_plan(crew.model, planned("researcher", "writer"))
    telegram.number_from(5000)
    task = crew.task(before("the report", hold=Dispatch if asked_in == SUPERGROUP else ()))
    upgrade()
    (plan,) = [post for post in telegram.posts if post.buttons]
    assert plan.place.room == str(asked_in)
    ask("yes") if by == "word" else crew.press(telegram, plan, "Run")
    assert (crew.store.tasks.get(task.id).state, telegram.showing("THE-BOUNDS")) == ("done", [plan])
    assert any("writer answers" in text for text in telegram.texts(THERE))
    assert bool(plan.buttons) == (asked_in == GROUP)


def test_a_host_stays_bound_and_its_requests_are_approved(crew, telegram, host, before, upgrade, ask):
    before("@coder clean up", "olivia")
    host.ask("rm -r build")
    step = host.held[0]
    upgrade()
    ask("approve", "olivia")
    host.ask("rm -r dist")
    crew.press(telegram, question(telegram, THERE), "Approve", "olivia")
    host.finish("CLEAN")
    assert (step.verdicts, telegram.texts(THERE)[-1]) == ({1: True, 2: True}, "CLEAN")
    ask("@coder again", "olivia")
    assert len(host.taken) == 2


def test_a_schedule_is_listed_runs_and_is_deleted(crew, telegram, before, upgrade, ask):
    will_draft(crew.model, scheduled(bots=["writer"]))
    said = before(ASKING)
    crew.press(telegram, question(telegram, said), "Schedule")
    schedule = crew.task(said).id
    upgrade()
    assert schedule in ask("schedules")
    ask("THE-NEWS", "bob", mention=False)
    crew.wait(3600)
    (run,) = runs(telegram)
    assert (run.place, telegram.statuses(run)) == (THERE.place, ["received", "done"])
    assert (telegram.texts(THERE)[-1], replied_to(telegram.posts[-1])) == (f"writer answers: {REQUEST}", int(run.id))
    assert "THE-NEWS" in crew.model.last("writer").user
    assert "is deleted" in ask(f"schedules delete {schedule}")


def test_memories_facts_the_roster_and_created_bots_hold(crew, telegram, before, upgrade, ask):
    crew.model.queue("writer", Use("remember", text="THE-MEMORY", about="room"), "Noted.")
    before("@writer learn this")
    before("remember: THE-FACT", "olivia")
    before("bots disable editor", "olivia")
    will_design(crew.model, create("scout"))
    crew.press(telegram, question(telegram, before("@concierge a new bot", "olivia")), "Create", "olivia")
    upgrade()
    ask("@writer hello")
    call = crew.model.last("writer")
    assert "THE-MEMORY" in call.user.partition("<memories>")[2].partition("</memories>")[0]
    assert "THE-FACT" in ask("memories")
    assert "is disabled" in ask("@editor hello")
    assert ask("@scout hello") == "scout answers: hello"


def test_a_rooms_cap_counts_what_the_group_has_spent(crew, before, upgrade, ask):
    crew.configure(limits={"room_monthly_dollars": {GROUP: 1}})
    crew.price = 1
    before("hello")
    upgrade()
    assert "$1.00" in ask("hello again")
    assert len(crew.model.calls) == 1


def test_an_admin_is_still_known_for_one(crew, telegram, upgrade, ask):
    crew.configure(bots=BOTS | {"writer": {"roles": ["admin"]}})
    telegram.admins.add("alice")
    upgrade()
    assert ask("@writer hello") == "writer answers: hello"


def test_a_group_that_has_become_a_forum_has_topics_and_task_rooms(crew):
    with UpgradingTelegram(crew.clock) as telegram:
        crew.configure(telegram=telegram.config | {"chats": [GROUP]})
        for announcement in telegram.upgrade(GROUP, FORUM):
            take(crew, telegram, announcement)
        will_plan(crew.model, planned("researcher", "writer", place="room"))
        said = crew.tell(telegram, "the report")
        crew.press(telegram, question(telegram, said), "Run")
        (room,) = telegram.rooms
        assert telegram.showing("writer answers")[0].place == room
        asking = crew.tell(telegram, "delete this room", after=Said("", room, {}))
        crew.press(telegram, post := question(telegram, asking), next(iter(post.buttons)))
        assert telegram.rooms == {}


def test_a_link_to_a_post_in_the_supergroup_finds_its_task(crew, telegram, before, upgrade, ask):
    before("@writer first")
    upgrade()
    ask("@writer second")
    task = task_named(crew.deployment, f"https://t.me/c/9000000009/{telegram.posts[-1].id}")
    assert crew.store.tasks.envelope(task).message.text == "@writer second"


def test_a_group_that_release_0_1_0_has_moved_keeps_what_is_stored_under_its_new_id(crew, telegram, ask):
    announcements, batch = telegram.upgrade(), crew.store.batch(crew.clock())
    batch.put_installation(crew.store.installations.get(f"telegram:{GROUP}").replace(moved_to=str(SUPERGROUP)))
    batch.put_predecessor(f"telegram:{SUPERGROUP}", f"telegram:{GROUP}")
    batch.commit()
    crew.model.reply = lambda _: BROKEN
    said = crew.tell(telegram, "@writer EARLIER", room=SUPERGROUP)
    assert crew.task(said).address.room == str(SUPERGROUP)
    crew.model.reply = echo
    for announcement in announcements:
        take(crew, telegram, announcement)
    ask("continue")
    assert (telegram.statuses(said)[-1], replied_to(telegram.showing("writer answers")[0])) == ("done", int(said.id))
    ask("@writer later")
    assert "answers: EARLIER" in crew.model.last("writer").user
