"""An uninstall, a revoked token, a kick and an unlink."""

import pytest

from tests.behaviour.cast import INSTALLATION, NEW_GROUP, reply, take
from tests.crews import planned, question, will_plan
from tests.fakes.slack import TEAM
from threadcrew.domain.task.effects import Dispatch, Evict, FlushOutbox
from threadcrew_infra.problem import Problem

INVITED = f"telegram:{NEW_GROUP}"


def test_being_put_out_ends_running_waiting_and_unconfirmed_tasks_and_leaves_nothing_to_do(crew, chat, terminal):
    will_plan(crew.model, planned("researcher", "writer"))
    unconfirmed = crew.tell(chat, "a report")
    running = crew.tell(chat, "@writer one", hold=Dispatch)
    waiting = crew.tell(chat, "@writer two", after=running, hold=Dispatch)
    calls = len(crew.model.calls)
    take(crew, chat, chat.leave(), hold=Dispatch)
    assert [crew.task(said).state for said in (unconfirmed, running, waiting)] == ["stopped"] * 3
    crew.wait(200)
    assert (len(crew.model.calls), crew.unfinished()) == (calls, [])
    assert terminal.state(INSTALLATION[chat.name]) == "ended: left"


def test_the_route_is_gone_before_anything_has_been_cleared_up(crew, chat):
    chain, late = crew.tell(chat, "@researcher @writer go", hold=Dispatch), chat.say("sent just before")
    crew.clock.now += 1
    take(crew, chat, chat.leave(), hold=(Evict, Dispatch))
    take(crew, chat, late, hold=Evict)
    assert (crew.model.bots, crew.task(chain).state, chat.showing("answers")) == (["researcher"], "stopped", [])


def test_the_sweeper_clears_up_if_the_signal_is_lost(crew, chat):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(chat, "a report")
    crew.deliver(chat, chat.leave())
    crew.lose_everything_but_the_table()
    crew.wait(100)
    assert crew.task(said).state == "stopped"


def test_a_host_that_is_off_loses_its_ticket_and_its_work(crew, chat, host):
    ticket = host.ticket()
    host.disconnect()
    said = crew.tell(chat, "@coder work")
    take(crew, chat, chat.leave())
    assert (crew.sockets.connect(ticket), crew.task(said).state) == (None, "stopped")
    host.connect()
    assert (host.is_connected, host.taken) == (True, [])
    assert INSTALLATION[chat.name] not in crew.store.hosts.get("laptop").installations


def test_a_host_at_work_is_cut_off_and_goes_on_for_other_installations(crew, chat, web, host):
    crew.tell(chat, "@coder work")
    (step,) = host.held
    take(crew, chat, chat.leave())
    assert not host.is_connected
    host.connect()
    said = crew.tell(web, "@coder other work")
    host.finish("DONE")
    assert (step.cancelled, web.texts(said)[-1]) == (True, "DONE")


@pytest.mark.parametrize("events", [("revoke", "leave"), ("leave", "revoke")], ids=str)
def test_slacks_two_events_in_either_order_end_it_once_and_its_token_is_forgotten(crew, oauth, install, events):
    install("T0NORTH")
    said = crew.tell(oauth, "hello", team="T0NORTH", hold=Dispatch)
    for event in events:
        take(crew, oauth, getattr(oauth, event)("T0NORTH"), hold=Dispatch)
        assert crew.task(said).state == "stopped"
    crew.wait(200)
    assert [event.event for event in crew.store.audit.between()].count("uninstalled") == 1
    assert (crew.store.installations.get("slack:T0NORTH").sealed_credentials, crew.unfinished()) == ("", [])


def test_a_token_that_was_revoked_without_a_word_ends_it_as_soon_as_a_post_is_refused(crew, chat, terminal, host):
    crew.clock.now += 600
    said = crew.tell(chat, "@coder work")
    if chat.name == "slack":
        chat.revoke()
    else:
        chat.token += "new"
    host.finish()
    assert (terminal.state(INSTALLATION[chat.name]), host.is_connected) == ("ended: revoked", False)
    crew.wait(200)
    assert (chat.texts(said), crew.unfinished()) == ([], [])


def test_a_post_that_is_refused_for_a_token_that_still_works_ends_nothing(crew, chat):
    crew.clock.now += 600
    chat.fail("post", chat.BAD_TOKEN)
    said = crew.tell(chat, "hello")
    crew.wait(100)
    assert chat.texts(said) == ["concierge answers: hello"]


def test_a_persons_own_revoked_token_ends_nothing(crew, slack):
    take(crew, slack, slack.event(type="tokens_revoked", tokens={"oauth": ["U0ALICE"]}))
    assert crew.store.installations.get(f"slack:{TEAM}").ended_by is None


def test_word_of_an_earlier_uninstall_does_not_end_a_new_installation_which_has_new_owners(crew, oauth, install):
    install("T0NORTH", "carol")
    take(crew, oauth, late := oauth.leave("T0NORTH"))
    crew.clock.now += 5
    install("T0NORTH", "bob")
    take(crew, oauth, late)
    crew.wait(200)
    assert reply(crew, oauth, "unlink", "carol", team="T0NORTH") == "Only an owner can do that."


def test_a_configured_chat_comes_back_with_the_bot_and_an_invited_one_needs_a_new_link(crew, telegram, invite, host):
    invite()
    take(crew, telegram, telegram.leave())
    take(crew, telegram, telegram.leave(NEW_GROUP))
    telegram.left.clear()
    crew.clock.now += 5
    assert reply(crew, telegram, "hello") == "concierge answers: hello"
    assert "not allowed to work for this workspace" in reply(crew, telegram, "@coder work")
    assert "is not linked" in reply(crew, telegram, "hello", room=NEW_GROUP)


def test_an_owner_unlinks_a_chat_and_its_tasks_say_why_they_end(crew, telegram, invite):
    invite()
    said = crew.tell(telegram, "hello", room=NEW_GROUP, hold=Dispatch)
    assert reply(crew, telegram, "unlink", "bob", room=NEW_GROUP, hold=Dispatch) == "Only an owner can do that."
    crew.tell(telegram, "/unlink", "carol", room=NEW_GROUP, mention=False, hold=Dispatch)
    assert telegram.showing("Threadcrew is unlinked from here")
    assert "has ended, because this workspace or chat is no longer linked" in telegram.texts(said)[-1]
    assert "is not linked" in reply(crew, telegram, "hello", "carol", room=NEW_GROUP)
    assert not crew.model.calls


def test_an_unlinked_workspace_is_told_and_then_neither_heard_nor_written_to(crew, oauth, install):
    install("T0NORTH", "carol")
    assert "is unlinked" in reply(crew, oauth, "取消关联", "carol", team="T0NORTH")
    crew.wait(100)
    assert reply(crew, oauth, "hello", team="T0NORTH") is None
    assert crew.store.installations.get("slack:T0NORTH").sealed_credentials == ""


def test_an_answer_that_is_on_its_way_is_not_posted_after_an_unlink(crew, telegram, terminal, invite):
    invite()
    crew.tell(telegram, "hello", room=NEW_GROUP, hold=FlushOutbox)
    terminal(f"installations remove {INVITED}")
    assert (crew.model.bots, telegram.showing("answers")) == (["concierge"], [])


def test_an_unlink_takes_back_an_open_approval_and_what_a_host_was_granted(crew, telegram, terminal, invite, host):
    invite()
    terminal(f"hosts bind laptop {INVITED}")
    said, ticket = crew.tell(telegram, "@coder work", room=NEW_GROUP), host.ticket()
    host.ask()
    asked = question(telegram, said)
    terminal(f"installations remove {INVITED}")
    assert (asked.buttons, host.is_connected, crew.sockets.connect(ticket)) == ({}, False, None)
    invite()
    assert "not allowed to work for this workspace" in reply(crew, telegram, "@coder work", room=NEW_GROUP)


def test_what_the_configuration_links_is_unlinked_only_there(crew, chat, terminal):
    assert "linked in the configuration" in reply(crew, chat, "unlink", "olivia")
    with pytest.raises(Problem, match="The configuration links"):
        terminal(f"installations remove {INSTALLATION[chat.name]}")
    said = crew.tell(chat, "hello", hold=Dispatch)
    crew.configure(**{chat.name: None})
    crew.wait(100)
    assert (crew.task(said).state, chat.showing("answers"), crew.unfinished()) == ("stopped", [], [])


def test_an_answer_that_is_dropped_for_want_of_a_token_is_audited(crew, oauth, install):
    install("T0NORTH")
    said = crew.tell(oauth, "hello", team="T0NORTH", hold=FlushOutbox)
    take(crew, oauth, oauth.leave("T0NORTH"), hold=FlushOutbox)
    crew.wait(3600, hold=FlushOutbox)
    crew.settle()
    events = [event.event for event in crew.store.audit.between() if event.task == crew.task(said).id]
    assert (events.count("discarded"), oauth.texts(said)) == (1, [])
