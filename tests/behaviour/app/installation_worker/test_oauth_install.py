"""Installing to a Slack workspace by link."""

import logging

import pytest

from tests.behaviour.cast import is_stored, reply, take
from tests.fakes.chat import Place
from tests.fakes.slack import TEAM, FakeSlack, worded
from threadcrew.domain.task.effects import Check, Dispatch
from threadcrew.log import log
from threadcrew_infra.problem import Problem

HOUR = 3600
NORTH = "slack:T0NORTH"


def visit(crew, address):
    status, page = crew.request(address, {}, None)
    crew.settle()
    return status, page


def renewals(slack):
    return slack.calls.count("oauth.v2.access") - 1


def test_a_link_installs_the_app_and_makes_whoever_used_it_an_owner_there_only(crew, oauth, terminal, install):
    assert reply(crew, oauth, "hello", team="T0NORTH") is None
    assert "installed in Team T0NORTH" in install("T0NORTH", "carol")
    (welcome,) = oauth.posts
    assert (welcome.place, "@writer" in welcome.text) == (Place("D0CAROL"), True)
    assert reply(crew, oauth, "hello", team="T0NORTH") == "concierge answers: hello"
    assert "is disabled" in reply(crew, oauth, "bots disable writer", "carol", team="T0NORTH")
    assert reply(crew, oauth, "bots disable writer", "carol") == "Only an owner can do that."
    assert terminal.state(NORTH) == "invited"


def test_each_workspace_is_answered_with_its_own_token_and_ends_alone(crew, oauth, install):
    for team in ("T0NORTH", "T0SOUTH"):
        install(team)
    take(crew, oauth, oauth.leave(TEAM))
    take(crew, oauth, oauth.leave("T0NORTH"))
    answers = [reply(crew, oauth, "hello", team=team) for team in ("T0NORTH", "T0SOUTH")]
    assert (answers, len(crew.model.calls)) == ([None, "concierge answers: hello"], 1)


def test_an_app_needs_no_workspace_of_its_own(crew, oauth, install):
    crew.configure(slack=oauth.config | oauth.client | {"bot_token": None})
    install("T0NORTH")
    assert [reply(crew, oauth, "hi", team=team) for team in (TEAM, "T0NORTH")] == [None, "concierge answers: hi"]


def test_without_a_client_secret_there_is_no_link(slack, terminal):
    with pytest.raises(Problem, match="client_id and client_secret"):
        terminal("install slack")


def test_a_state_works_once(crew, oauth, terminal):
    link = terminal.link("slack")
    assert visit(crew, oauth.authorize(link, "T0NORTH"))[0] == 200
    status, page = visit(crew, oauth.authorize(link, "T0SOUTH"))
    assert (status, "used or expired" in page, terminal.state("slack:T0SOUTH")) == (400, True, None)
    assert oauth.calls.count("oauth.v2.access") == 1


def test_of_two_browsers_with_one_state_one_installs(crew, oauth, terminal, meanwhile):
    link, second = terminal.link("slack"), []
    meanwhile(oauth, "oauth", lambda: second.append(visit(crew, oauth.authorize(link, "T0SOUTH"))[0]))
    assert (visit(crew, oauth.authorize(link, "T0NORTH"))[0], second) == (200, [400])


@pytest.mark.parametrize(("hours", "status"), [(23.9, 200), (24.1, 400)])
def test_a_state_lasts_a_day(crew, oauth, terminal, hours, status):
    link = terminal.link("slack")
    crew.clock.now += hours * HOUR
    assert visit(crew, oauth.authorize(link, "T0NORTH"))[0] == status


def test_no_code_is_exchanged_without_a_state_of_ours(crew, oauth, telegram, terminal):
    address, _, _ = oauth.authorize(terminal.link("slack"), "T0NORTH").partition("&state=")
    for_telegram = terminal.link("telegram").partition("=")[2]
    for state in ("", "&state=", "&state=" + "0" * 24, "&state=%F0%9F%94%91", f"&state={for_telegram}"):
        assert visit(crew, address + state)[0] == 400
    assert "oauth.v2.access" not in oauth.calls


def test_whoever_declines_is_told_so_and_can_use_the_link_again(crew, oauth, terminal):
    link = terminal.link("slack")
    status, page = visit(crew, f"/slack/oauth?error=access_denied&state={link.rpartition('=')[2]}")
    assert (status, page) == (400, "Nothing was installed. The link still works.")
    assert visit(crew, oauth.authorize(link, "T0NORTH"))[0] == 200


@pytest.mark.parametrize(("fault", "reason"), [("invalid_code", "invalid_code"), ("500", "Unavailable")])
def test_an_exchange_that_fails_installs_nothing_and_says_why(crew, oauth, terminal, fault, reason):
    oauth.fail("oauth", fault)
    status, page = visit(crew, oauth.authorize(terminal.link("slack"), "T0NORTH"))
    assert (status, f"Nothing was installed ({reason})" in page, terminal.state(NORTH)) == (502, True, None)


def test_an_install_to_a_whole_organisation_is_refused(crew, oauth, terminal):
    status, page = visit(crew, oauth.authorize(terminal.link("slack"), "E0GRID"))
    assert (status, "to one workspace" in page, len(terminal.rows("installations"))) == (502, True, 1)


def test_no_token_secret_or_state_is_in_the_table_a_log_or_a_prompt(crew, oauth, terminal, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger(log.name), "propagate", True)
    link = terminal.link("slack")
    state = link.rpartition("=")[2]
    assert not is_stored(crew, state)
    page = visit(crew, oauth.authorize(link, "T0NORTH", rotating=True))[1]
    oauth.fail("oauth", "cut", "bad_client_secret")
    crew.wait(10 * HOUR)
    crew.tell(oauth, "hello", team="T0NORTH")
    seen = str([page, crew.model.calls, *map(vars, caplog.records), terminal("installations list")])
    assert "token renewed" in seen
    for secret in (*oauth.tokens, *oauth.refresh_tokens, oauth.client["client_secret"], state):
        assert secret not in seen
        assert not is_stored(crew, secret)


def test_a_configured_workspace_that_is_installed_again_by_link_uses_its_new_token(crew, oauth, install):
    take(crew, oauth, oauth.leave())
    install(TEAM, rotating=True)
    crew.wait(13 * HOUR)
    assert reply(crew, oauth, "hello") == "concierge answers: hello"


def test_a_rotating_token_is_renewed_before_it_expires_and_no_other_is(crew, oauth, install):
    install("T0NORTH", rotating=True)
    install("T0SOUTH")
    for _ in range(3):
        crew.wait(8 * HOUR)
        assert reply(crew, oauth, "hello", team="T0NORTH") == "concierge answers: hello"
    assert oauth.calls.count("oauth.v2.access") == 2 + 2


def test_of_two_checks_at_once_one_renews(crew, oauth, install, meanwhile):
    install("T0NORTH", rotating=True)
    crew.clock.now += 10 * HOUR
    meanwhile(oauth, "oauth", lambda: crew.act_on(Check(NORTH)))
    crew.act_on(Check(NORTH))
    assert (renewals(oauth), reply(crew, oauth, "hi", team="T0NORTH")) == (1, "concierge answers: hi")


def test_a_check_that_asked_with_the_token_just_replaced_drops_nothing(crew, oauth, terminal, install, meanwhile):
    def renew():
        crew.clock.now += 60
        crew.act_on(Check(NORTH))

    install("T0NORTH", rotating=True)
    crew.clock.now += 9 * HOUR - 30
    meanwhile(oauth, "check", renew)
    crew.act_on(Check(NORTH))
    assert (renewals(oauth), terminal.state(NORTH)) == (1, "invited")


def test_a_renewal_does_not_bring_back_what_was_uninstalled_meanwhile(crew, oauth, terminal, install, meanwhile):
    install("T0NORTH", rotating=True)
    crew.clock.now += 10 * HOUR
    meanwhile(oauth, "oauth", lambda: take(crew, oauth, oauth.event("T0NORTH", type="app_uninstalled")))
    crew.wait(120)
    assert (terminal.state(NORTH), crew.store.installations.get(NORTH).sealed_credentials) == ("ended: left", "")


def test_an_answer_that_was_begun_before_a_renewal_is_posted_with_the_new_token(crew, oauth, install):
    install("T0NORTH", rotating=True)
    crew.clock.now += 10 * HOUR
    said = crew.tell(oauth, "hello", team="T0NORTH", hold=Dispatch)
    crew.act_on(Check(NORTH))
    crew.settle()
    assert (renewals(oauth), oauth.texts(said)) == (1, ["concierge answers: hello"])


@pytest.mark.parametrize("fault", ["lost", "cut", "500", "429"])
def test_a_renewal_that_goes_wrong_is_soon_made_again(crew, oauth, install, fault):
    install("T0NORTH", rotating=True)
    crew.clock.now += 10 * HOUR
    oauth.fail("oauth", fault)
    crew.wait(200)
    crew.clock.now += 3 * HOUR
    assert (renewals(oauth), reply(crew, oauth, "hi", team="T0NORTH")) == (2, "concierge answers: hi")


@pytest.mark.parametrize("fault", ["500", "bad_client_secret", "invalid_auth"])
def test_a_token_that_expired_while_it_could_not_be_renewed_is_not_given_up(crew, oauth, install, fault):
    install("T0NORTH", rotating=True)
    crew.clock.now += 13 * HOUR
    oauth.fail("oauth", fault, fault)
    crew.wait(1.1 * HOUR)
    assert reply(crew, oauth, "hi", team="T0NORTH") == "concierge answers: hi"


def test_with_a_dead_refresh_token_it_works_until_its_token_expires(crew, oauth, terminal, install):
    install("T0NORTH", rotating=True)
    oauth.refresh_tokens.clear()
    crew.wait(11.9 * HOUR)
    assert reply(crew, oauth, "hi", team="T0NORTH") == "concierge answers: hi"
    crew.wait(0.7 * HOUR)
    assert (terminal.state(NORTH), renewals(oauth) <= 7) == ("ended: revoked", True)


@pytest.fixture
def dev(crew, oauth):
    """A second app, in the same workspace."""
    with FakeSlack(crew.clock, app="dev") as fake:
        own = fake.config | fake.client | {"owners": ["U0BOB"]}
        crew.configure(slack=oauth.config | oauth.client | {"apps": {"dev": own}})
        yield fake


def test_two_apps_in_one_workspace_each_answer_their_own_events(crew, oauth, dev):
    said = crew.tell(oauth, "PRODUCTION-WORDS")
    crew.tell(oauth, "remember PRODUCTION-FACT")
    twin = dev.replay(said.body | {"event": said.body["event"] | worded("<@U0BOT> try this")})
    take(crew, dev, twin)
    assert oauth.texts(said) == ["concierge answers: PRODUCTION-WORDS"]
    assert dev.texts(twin) == ["concierge answers: try this"]
    assert "PRODUCTION" not in crew.model.calls[-1].user


def test_two_apps_have_their_own_owners_and_rooms_and_end_apart(crew, oauth, dev):
    assert reply(crew, dev, "bots disable writer", "olivia") == "Only an owner can do that."
    crew.tell(dev, "bots disable writer", "bob")
    assert "is disabled" in reply(crew, dev, "@writer hi")
    take(crew, dev, dev.leave())
    assert reply(crew, oauth, "@writer hi") == "writer answers: hi"


def test_a_workspace_that_has_installed_one_app_is_not_served_by_the_other(crew, oauth, dev, terminal):
    assert visit(crew, dev.authorize(terminal.link("slack --app dev"), "T0NORTH"))[0] == 200
    assert [reply(crew, app, "hi", team="T0NORTH") for app in (oauth, dev)] == [None, "concierge answers: hi"]
    take(crew, oauth, oauth.event("T0NORTH", type="app_uninstalled"))
    assert terminal.state(f"{NORTH}@dev") == "invited"


def test_an_app_that_is_taken_out_of_the_configuration_ends_with_its_secret(crew, oauth, dev, terminal):
    crew.configure(slack=oauth.config)
    assert (crew.deliver(dev, dev.say("hello")), terminal.state(f"slack:{TEAM}@dev")) == (401, "ended: unlinked")
