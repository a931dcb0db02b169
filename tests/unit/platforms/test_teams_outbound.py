"""Teams' outbound adapter and API client, against the fake."""

import io
import json
import time

import pytest
from PIL import Image

from tests.fakes.chat import Place
from tests.fakes.server import Webhook
from tests.fakes.teams.state import GENERAL, GROUP, PEOPLE, chat_id, user_id
from tests.teams_adapter import CHANNEL, GROUP_CHAT, direct, keep_note, outbound_of, picture, post_in
from threadcrew.domain.messages.message import Author, Mention
from threadcrew.domain.messages.posts import EphemeralMessage, Notice, Status
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import NotPrivateHere, Part, RateLimited, Refused, Unauthorized, Upload
from threadcrew.platforms.teams import GOVERNMENT_HOST, files
from threadcrew.platforms.teams.api import Api

ALICE, BOB = Author(PEOPLE["alice"], "Alice"), Mention("person", PEOPLE["bob"], "Bob")
LIVE, BUTTONS = Notice(phrase("task.typing"), "status"), (("Approve", "approve:1"), ("Deny", "deny:1"))
REFUSAL = EphemeralMessage(phrase("task.typing"), ALICE.id, "")
CSV = b"pear,3\n"


@pytest.fixture
def outbound(crew, teams):
    return outbound_of(crew)


@pytest.fixture
def show(outbound, teams):
    def show(markdown, *, live=False, people=(), **part):
        for text in outbound.render(markdown, live=live, people=people):
            may_ping = tuple(person.id for person in people)
            outbound.send(post_in(GROUP_CHAT, LIVE if live else None), Part(text, may_ping=may_ping, **part))
        return teams.posts[-1]

    return show


def table():
    return Upload("prices.csv", "text/csv", len(CSV), io.BytesIO(CSV), "download:1")


@pytest.mark.parametrize(
    ("url", "is_ours"),
    [
        ("https://smba.trafficmanager.net/amer/tenant/", True),
        ("https://smba.infra.gcc.teams.microsoft.com/teams", True),
        ("https://proxy.invalid/emea/", True),
        ("https://other.trafficmanager.net/amer/", False),
        ("https://a.smba.trafficmanager.net/", False),
        ("https://smba.trafficmanager.net.example.invalid/", False),
        ("https://smba.trafficmanager.net@example.invalid/", False),
        ("https://example.invalid\\@smba.trafficmanager.net/", False),
        ("https://smba.trafficmanager.net:8443/", False),
        ("http://smba.trafficmanager.net/", False),
        ("http://proxy.invalid/", False),
        ("", False),
    ],
)
def test_only_microsofts_exact_hosts_and_the_configured_one_may_have_our_token(url, is_ours):
    assert Api(Credentials(api_url="https://proxy.invalid/teams")).is_trusted(url) == is_ours


def test_nothing_goes_to_a_service_url_that_is_not_trusted(crew, teams, show):
    with Webhook() as other:
        keep_note(crew, "service", other.url)
        with pytest.raises(Refused, match="untrusted_service_url"):
            show("hello")
    assert other.requests == []


def test_a_redirect_does_not_take_our_token_along(crew, teams, show):
    with Webhook() as proxy:
        proxy.status, credentials = 307, crew.deployment.credentials("teams")
        with pytest.raises(Refused, match="status 307"):
            Api(credentials.replace(api_url=proxy.url)).call("GET", "", "teams")
    assert len(proxy.requests) == 1


def test_a_post_goes_to_its_rooms_service_url_or_else_the_tenants_or_else_the_configured_one(crew, teams, show):
    show("hello")
    for name, region in (("service", "amer"), (f"service:{GROUP_CHAT.room}", "emea")):
        keep_note(crew, name, f"{teams.url}/{region}/")
        show("hello")
    assert [request.path.split("/")[1] for request in teams.requests] == ["teams", "amer", "emea"]


def test_one_token_serves_until_it_is_refused_or_nearly_expired(teams, show, monkeypatch):
    show("one")
    teams.calls.clear()
    show("two")
    teams.tokens.clear()
    show("three")
    later = time.time() + 3550
    monkeypatch.setattr(time, "time", lambda: later)
    show("four")
    assert teams.calls == ["send", "send", "token", "send", "token", "send"]


def test_a_wrong_secret_is_reported_by_entras_code(teams, show):
    teams.secret = "replaced"
    teams.tokens.clear()
    with pytest.raises(Unauthorized, match=r"^Entra gave no token \(AADSTS7000215\)$"):
        show("hello")


@pytest.mark.parametrize(
    ("fault", "error", "detail"),
    [
        ("429", RateLimited, 3),
        ("PreconditionFailed", RateLimited, 1),
        ("ConversationBlockedByUser", Refused, "ConversationBlockedByUser"),
        ("500", http.Unavailable, 500),
    ],
)
def test_an_error_says_whether_anything_may_have_been_sent(teams, show, fault, error, detail):
    teams.fail("post", fault)
    with pytest.raises(error) as raised:
        show("hello")
    assert (raised.value.args, teams.calls.count("send")) == ((detail,), 1)


@pytest.mark.parametrize("live", [False, True], ids=["text", "card"])
def test_text_is_shown_as_written_and_never_as_markup(show, live):
    text = "<b>a</b> <at>Bob</at> <img src=x> &lt; 2 * 3  _ 4\nC:\\new {{DATE(2027-01-01T00:00:00Z)}} [a](b"
    post = show(text.replace("&", "\\&"), live=live)
    assert (post.text.replace("\u200b", ""), post.links) == (text, [])


@pytest.mark.parametrize("live", [False, True], ids=["text", "card"])
def test_lists_code_quotes_and_links_keep_their_shape(show, live):
    code = "if a < b:\n    **c** = d\n e"
    post = show(
        f"# Plan\n\n- one\n  - two\n\n```py\n{code}\n```\n\n> said\n\n[here](https://a.invalid/?b&c)", live=live
    )
    assert post.text == f"Plan\n\n• one\n    • two\n\n{code}\n\nsaid\n\nhere"
    assert (post.code, post.links) == ([code], ["https://a.invalid/?b&c"])


@pytest.mark.parametrize("live", [False, True], ids=["text", "card"])
def test_a_text_of_much_markup_is_cut_into_parts_that_teams_takes(teams, show, live):
    show("\n".join(f'**{n}** <&> "🎉"' for n in range(500 if live else 1500)), live=live, mention=ALICE)
    numbers = [line.split()[0] for post in teams.posts for line in post.text.split("\n")[1:]]
    assert (numbers, len(teams.posts) > 1) == ([str(n) for n in range(500 if live else 1500)], True)


def test_only_the_given_people_are_mentioned_and_each_once(teams, show):
    post = show("@Bob and @Carol, and @Bob again", people=[BOB], mention=ALICE)
    assert (post.text, teams.pinged(post)) == ("Alice\nBob and @Carol, and Bob again", ["alice", "bob"])


def test_someone_known_only_by_their_id_for_this_bot_can_be_mentioned(teams, show):
    assert teams.pinged(show("@Bob", people=[BOB.replace(id=user_id("bob"))])) == ["bob"]


@pytest.mark.parametrize("live", [False, True], ids=["text", "card"])
def test_a_name_is_no_markup_and_an_anonymous_person_is_only_named(teams, show, live):
    post = show("hi", live=live, mention=ALICE.replace(name="[A](https://a.invalid)</at><b>"))
    assert (post.links, teams.pinged(post)) == ([], ["alice"])
    post = show("hi", live=live, mention=Author("anonymous-1", "Guest"))
    assert (post.text, teams.pinged(post)) == ("Guest\nhi", [])


def test_a_card_loses_its_buttons_and_stays_a_card(outbound, show):
    post = show("Run it?", live=True, buttons=BUTTONS)
    assert (post.buttons, post.fields["summary"]) == (dict(BUTTONS), "Run it?")
    outbound.edit(post_in(GROUP_CHAT, LIVE), post.id, Part("Approved."))
    assert (post.text, post.buttons, "text" in post.fields) == ("Approved.", {}, False)


def test_a_deletion_can_be_repeated(teams, outbound, show):
    post = show("partial")
    for _ in range(2):
        outbound.delete(post_in(GROUP_CHAT), post.id)
    assert teams.posts == []


def test_a_direct_chat_is_opened_once_and_needs_the_app_or_an_id_from_a_shared_room(crew, teams, outbound):
    with pytest.raises(Refused, match="ForbiddenOperationException"):
        outbound.send(post_in(direct("bob")), Part("hello"))
    keep_note(crew, f"user:{BOB.id}", user_id("bob"))
    for _ in range(2):
        outbound.send(post_in(direct("bob")), Part("hello"))
    assert [post.place for post in teams.posts] == [Place(chat_id("bob"))] * 2
    assert teams.calls.count("create_conversation") == 2


def test_typing_is_sent_only_where_it_shows(teams, outbound):
    for address in (CHANNEL, GROUP_CHAT):
        outbound.show_typing(address, "")
    assert (teams.typing, len(teams.requests)) == ([Place(GROUP)], 1)


def test_reactions_keep_to_the_limit_across_conversations(teams, outbound):
    teams.keeps_rate_limits = True
    for status in Status:
        id_, _ = teams.new_message(GROUP)
        outbound.add_reaction(post_in(GROUP_CHAT).replace(request_id=id_), status)
    assert teams.calls.count("add_reaction") == len(Status)


def test_a_private_refusal_is_targeted_or_else_not_posted_in_the_room(crew, teams, outbound):
    def is_private_here():
        try:
            outbound.send_ephemeral(post_in(GROUP_CHAT), REFUSAL, "Not yours.")
        except NotPrivateHere:
            return False
        return True

    assert not is_private_here()  # we do not know whom to target
    keep_note(crew, f"user:{ALICE.id}", user_id("alice"))
    assert not is_private_here()  # nor in which cloud the room is
    keep_note(crew, f"service:{GROUP_CHAT.room}", teams.service_url)
    assert is_private_here()
    teams.takes_targeted = False
    assert not is_private_here()
    assert (teams.ephemeral_messages, teams.posts) == ([("alice", "Not yours.")], [])


def test_the_government_cloud_is_not_trusted_with_a_targeted_message(crew, outbound, monkeypatch):
    monkeypatch.setattr(http, "request", lambda *_, **__: pytest.fail("a request was made"))
    keep_note(crew, f"user:{ALICE.id}", user_id("alice"))
    keep_note(crew, f"service:{GROUP_CHAT.room}", f"https://{GOVERNMENT_HOST}/teams")
    with pytest.raises(NotPrivateHere):
        outbound.send_ephemeral(post_in(GROUP_CHAT), REFUSAL, "Not yours.")


def test_a_task_room_is_a_thread_of_the_channel_that_asked(teams, outbound):
    room = outbound.open_room(post_in(CHANNEL), "Pears <b>&</b> plums")
    outbound.send(post_in(room), Part("hello"))
    assert teams.rooms == {teams.posts[0].place: "Pears <b>&</b> plums"}
    assert teams.posts[0].place == Place(GENERAL, room.thread)
    for address in (GROUP_CHAT, direct("alice")):
        with pytest.raises(Refused):
            outbound.open_room(post_in(address), "Pears")


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_a_picture_is_sent_only_if_teams_would_show_it(teams, outbound, kind):
    outbound.upload(post_in(CHANNEL), picture(kind, 1024, 20))
    for refused in (picture(kind, 20, 1025), table()._replace(media_type=f"image/{kind}")):
        with pytest.raises(Refused):
            outbound.upload(post_in(CHANNEL), refused)
    assert (teams.pictures, teams.calls.count("send_file")) == ([f"chart.{kind}"], 1)


def test_a_progressive_jpeg_is_measured_and_a_cut_one_is_not():
    Image.new("RGB", (30, 20)).save(content := io.BytesIO(), "jpeg", progressive=True, exif=b"Exif\0\0\xff\xc0")
    assert files.measured(content.getvalue()) == ("image/jpeg", 30, 20)
    assert {files.measured(content.getvalue()[:length]) for length in range(40)} == {None}


def test_a_file_goes_only_to_sharepoint(teams, outbound):
    teams.open_direct_chat("alice")
    outbound.upload(post := post_in(direct("alice")), table())
    accepted = teams.upload_info(teams.offers[0])
    with Webhook() as other:
        for press in ("", "[]", json.dumps(accepted | {"uploadUrl": other.url})):
            with pytest.raises(Refused):
                outbound.hand_over(post, press, table())
    assert (other.requests, teams.files) == ([], [])
    outbound.hand_over(post, json.dumps(accepted), table())
    assert teams.files == [(Place(chat_id("alice")), "prices.csv", CSV)]
