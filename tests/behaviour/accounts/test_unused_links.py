"""Taking back one's own sign-ins, and links, invitations and codes that nobody has used."""

from tests.behaviour.accounts.callers import SPENT, Caller, browser, code_of, invited, login, script_of
from tests.behaviour.accounts.test_from_chat import ask, link
from tests.behaviour.accounts.test_link_codes import JOINED, code_in
from tests.behaviour.cast import NEW_GROUP, reply
from threadcrew.domain.people import codes
from threadcrew.domain.people.accounts import INVITATION_LASTS_S, PASS_LASTS_S


def unused(caller, *fields):
    return [tuple(each[name] for name in fields) for each in caller.do("GET", "/sign-in-links")["links"]]


def invitation(crew, by, *, owner=False):
    crew.clock.now += 1
    return by.do("POST", "/account-invitations", {"owner": owner})["url"]


def test_a_member_signs_themselves_out_everywhere_and_nobody_else(crew, owner, ann):
    phone, script = browser(crew, ann.do("POST", "/me/links")["url"]), script_of(ann)
    spare = ann.do("POST", "/me/links")["url"]
    phone.listen()
    ann.do("DELETE", "/sign-ins/all")
    assert (dict(ann.cookies), phone.me, script.me, crew.sockets.open) == ({}, None, None, {})
    assert (Caller(crew).open(spare).error, owner.me["id"]) == (SPENT, "owner")


def test_the_first_owner_signs_out_everywhere_and_comes_back_by_the_command(crew, owner):
    laptop, sent = browser(crew, login(crew)), invitation(crew, owner)
    owner.do("DELETE", "/sign-ins/all")
    assert (owner.me, laptop.me, Caller(crew).open(sent, "Eve").error) == (None, None, SPENT)
    crew.clock.now += 1
    back = browser(crew, login(crew))
    assert (back.me["owner"], unused(back, "id")) == (True, [])


def test_an_invitation_is_listed_until_it_is_used_or_expires(crew, owner):
    second = invited(owner, "Second", owner=True)
    used = invitation(crew, owner)
    invitation(crew, second, owner=True)
    theirs = ("invitation", True, second.me["id"])
    assert unused(owner, "kind", "owner", "made_by") == [theirs, ("invitation", False, "owner")]
    assert used.rpartition("/")[2] not in str(owner.do("GET", "/sign-in-links"))
    browser(crew, used, "Ann")
    crew.clock.now += INVITATION_LASTS_S - 60
    assert unused(owner, "kind", "owner", "made_by") == [theirs]
    crew.clock.now += 60
    assert unused(owner, "id") == []


def test_a_withdrawn_invitation_lets_nobody_in_and_the_others_still_do(crew, owner):
    kept, withdrawn = invitation(crew, owner), invitation(crew, owner)
    path = f"/sign-in-links/{unused(owner, 'id')[0][0]}"
    owner.do("DELETE", path)
    assert (Caller(crew).open(withdrawn, "Eve").error, browser(crew, kept, "Ann").me["name"]) == (SPENT, "Ann")
    assert owner.call("DELETE", path).error == (404, "no_such_link")
    events = [each for each in crew.store.audit.between() if each.event == "link_withdrawn"]
    assert [(each.actor, each.reason) for each in events] == [("owner", "invitation")]


def test_a_member_sees_and_withdraws_only_the_links_to_their_own_account(crew, owner, ann):
    invitation(crew, owner)
    ((others,),), account = unused(owner, "id"), ann.me["id"]
    to_hers = owner.do("POST", f"/accounts/{account}/links")["url"]
    assert unused(ann, "kind", "account", "made_by") == [("sign_in", account, "owner")]
    assert ann.call("DELETE", f"/sign-in-links/{others}").error == (404, "no_such_link")
    ann.do("DELETE", f"/sign-in-links/{unused(ann, 'id')[0][0]}")
    assert (Caller(crew).open(to_hers).error, unused(owner, "id")) == (SPENT, [(others,)])


def test_a_link_that_the_bot_gave_is_listed_by_its_askers_name_while_it_lasts(crew, owner, slack):
    link(crew, slack)
    ((account, name),) = unused(owner, "account", "name")
    assert (account, "alice" in name.lower()) == (None, True)
    crew.clock.now += PASS_LASTS_S
    assert unused(owner, "id") == []


def test_many_invitations_come_in_pages(crew, owner):
    for _ in range(3):
        invitation(crew, owner)
    first = owner.do("GET", "/sign-in-links?limit=2")
    second = owner.do("GET", f"/sign-in-links?limit=2&cursor={first['next']}")
    assert (len(first["links"]), len(second["links"]), second["next"]) == (2, 1, None)


def withdraw_newest(caller):
    caller.do("DELETE", f"/sign-in-links/{unused(caller, 'id')[0][0]}")


def test_an_invitation_to_link_a_chat_is_listed_until_it_is_used_or_expires(crew, owner, telegram, terminal):
    used, made_at = terminal.link("telegram", "startgroup"), crew.clock.now
    terminal.link("telegram", "startgroup")
    assert unused(owner, "kind", "name", "account", "made_by") == [("installation", "telegram", None, None)] * 2
    assert used[-20:] not in str(owner.do("GET", "/sign-in-links"))
    crew.deliver(telegram, telegram.open_link(used, "carol", room=NEW_GROUP))
    crew.settle()
    crew.clock.now = made_at + codes.INVITATION_LASTS_S - 1
    assert unused(owner, "kind") == [("installation",)]
    crew.clock.now += 1
    assert unused(owner, "id") == []


def test_only_an_owner_withdraws_an_invitation_to_link_a_workspace(crew, owner, ann, oauth, terminal):
    address = terminal.link("slack")
    ((id_,),) = unused(owner, "id")
    assert (unused(ann, "id"), ann.call("DELETE", f"/sign-in-links/{id_}").error) == ([], (404, "no_such_link"))
    withdraw_newest(owner)
    status, _ = crew.request(oauth.authorize(address, "T0OTHER", "carol"), {}, None)
    assert (status, crew.store.installations.get("slack:T0OTHER"), unused(owner, "id")) == (400, None, [])
    events = [each for each in crew.store.audit.between() if each.event == "link_withdrawn"]
    assert [(each.actor, each.reason) for each in events] == [("owner", "installation slack")]


def test_a_member_sees_and_withdraws_only_their_own_identity_codes(crew, owner, ann, slack):
    bob, words = invited(owner, "Bob"), code_of(ann)
    assert unused(ann, "kind", "account") == unused(owner, "kind", "account") == [("identity", ann.me["id"])]
    assert code_in(words) not in str(ann.do("GET", "/sign-in-links"))
    path = f"/sign-in-links/{unused(ann, 'id')[0][0]}"
    assert (unused(bob, "id"), bob.call("DELETE", path).error) == ([], (404, "no_such_link"))
    ann.do("DELETE", path)
    assert JOINED not in reply(crew, slack, words)
    assert JOINED in reply(crew, slack, code_of(ann))
    assert unused(ann, "id") == []


def test_a_code_that_the_bot_gave_is_listed_by_name_and_then_for_the_askers_account(crew, owner, ann, slack):
    ask(crew, slack, words="link")
    ((kind, account, name),) = unused(owner, "kind", "account", "name")
    assert (kind, account, "alice" in name.lower(), unused(ann, "id")) == ("identity", None, True, [])
    assert JOINED in reply(crew, slack, code_of(ann))
    assert unused(ann, "kind", "account") == [("identity", ann.me["id"])]
    withdraw_newest(ann)
    assert unused(owner, "id") == []


def test_an_identity_code_is_not_listed_once_its_holder_has_signed_out_everywhere(crew, owner, ann):
    code_of(ann)
    crew.clock.now += 1
    ann.do("DELETE", "/sign-ins/all")
    assert unused(owner, "id") == []


def test_links_and_codes_come_in_one_order_across_pages(crew, owner, telegram, terminal):
    for make in (lambda: terminal.link("telegram"), lambda: invitation(crew, owner), lambda: code_of(owner)) * 2:
        crew.clock.now += 1.1
        make()
    pages = [owner.do("GET", "/sign-in-links?limit=2")]
    while cursor := pages[-1]["next"]:
        pages.append(owner.do("GET", f"/sign-in-links?limit=2&cursor={cursor}"))
    kinds = [each["kind"] for page in pages for each in page["links"]]
    assert (len(pages), kinds) == (3, ["identity", "invitation", "installation"] * 2)
