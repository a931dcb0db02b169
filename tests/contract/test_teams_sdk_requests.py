"""Microsoft's SDK knows every field that we send, and makes the same requests as we do."""

import asyncio
import io
import json

import pytest
from microsoft_teams import api, cards
from microsoft_teams.common.http import ClientOptions

from tests.fakes.teams.state import BOT, GENERAL, GROUP, PEOPLE, TENANT, user_id
from tests.teams_adapter import CHANNEL, GROUP_CHAT, direct, keep_note, outbound_of, picture, post_in
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.posts import EphemeralMessage, Status
from threadcrew.domain.phrases import phrase
from threadcrew.platforms.contract import Part, Upload

pytestmark = pytest.mark.filterwarnings("ignore:.*is in preview", "ignore:The bot client is deprecated")

ALICE = Author(PEOPLE["alice"], "Alice")
ELEMENTS = {"Action.Execute": cards.ExecuteAction, "Action.OpenUrl": cards.OpenUrlAction, "mention": cards.Mention}
ELEMENTS |= {"AdaptiveCard": cards.AdaptiveCard, "Container": cards.Container, "TextBlock": cards.TextBlock}
ELEMENTS |= {"RichTextBlock": cards.RichTextBlock, "TextRun": cards.TextRun}


@pytest.fixture
def outbound(crew, teams):
    return outbound_of(crew)


def text(words="hello"):
    return api.MessageActivityInput(text=words).with_text_format("xml")


def by_the_sdk(teams, call):
    """The request that the SDK makes for a call of its conversations client."""

    async def calling():
        await call(api.ApiClient(teams.config["api_url"], ClientOptions(token=next(iter(teams.tokens)))).conversations)

    asyncio.run(calling())
    return last_request(teams)


def last_request(teams):
    request = teams.requests[-1]
    return request.method, request.path, {name: value for name, value in request.fields.items() if value != []}


def known(model, fields):
    """Parses fields, and fails for any that the model lacks: the SDK itself lets those pass."""
    parsed = model.model_validate(fields)
    dumped = parsed.model_dump(by_alias=True, exclude_none=True)
    assert (parsed.model_extra or {}, fields.keys() - dumped.keys()) == ({}, set()), model
    return parsed


def typed_parts(value):
    if isinstance(value, dict) and "type" in value:
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from typed_parts(inner)


def test_a_post_in_a_thread_with_a_mention_is_as_the_sdks(teams, outbound):
    root, _ = teams.new_message(GENERAL)
    outbound.send(post_in(CHANNEL.replace(thread=root)), Part("hello", ALICE))
    theirs = text("").add_mention(api.Account(id=ALICE.id, name="Alice")).add_text("<br/>hello")
    assert last_request(teams) == by_the_sdk(
        teams, lambda sdk: sdk.create_activity(f"{GENERAL};messageid={root}", theirs)
    )


def test_an_edit_and_a_deletion_are_as_the_sdks(teams, outbound):
    post = post_in(GROUP_CHAT)
    id_ = outbound.send(post, Part("hel"))
    outbound.edit(post, id_, Part("hello"))
    assert last_request(teams) == by_the_sdk(teams, lambda sdk: sdk.update_activity(GROUP, id_, text()))
    theirs = by_the_sdk(teams, lambda sdk: sdk.delete_activity(GROUP, id_))
    outbound.delete(post, id_)
    assert last_request(teams) == theirs


def test_reactions_and_typing_are_as_the_sdks(teams, outbound):
    id_, _ = teams.new_message(GROUP)
    post = post_in(GROUP_CHAT).replace(request_id=id_)
    outbound.add_reaction(post, Status.RECEIVED)
    assert last_request(teams) == by_the_sdk(teams, lambda sdk: sdk.add_reaction(GROUP, id_, "1f440_eyes"))
    outbound.remove_reaction(post, Status.RECEIVED)
    assert last_request(teams) == by_the_sdk(teams, lambda sdk: sdk.delete_reaction(GROUP, id_, "1f440_eyes"))
    outbound.show_typing(GROUP_CHAT, "")
    assert last_request(teams) == by_the_sdk(teams, lambda sdk: sdk.create_activity(GROUP, api.TypingActivityInput()))


def test_a_targeted_message_is_as_the_sdks(crew, teams, outbound):
    keep_note(crew, f"user:{ALICE.id}", user_id("alice"))
    keep_note(crew, f"service:{GROUP_CHAT.room}", teams.config["api_url"])
    outbound.send_ephemeral(post_in(GROUP_CHAT), EphemeralMessage(phrase("task.typing"), ALICE.id, ""), "hello")
    theirs = text().with_recipient(api.Account(id=user_id("alice")), is_targeted=True)
    assert last_request(teams) == by_the_sdk(teams, lambda sdk: sdk.create_targeted_activity(GROUP, theirs))


def test_a_direct_chat_is_opened_as_by_the_sdk(teams, outbound):
    """The REST documentation also has `bot`, which the SDK leaves out."""
    teams.open_direct_chat("alice")
    outbound.send(post_in(direct("alice")), Part("hello"))
    ours, tenant = teams.requests[0], {"tenant": {"id": TENANT}}
    theirs = api.CreateConversationParams(members=[api.Account(id=ALICE.id)], tenant_id=TENANT, channel_data=tenant)
    method, path, fields = by_the_sdk(teams, lambda sdk: sdk.create(theirs))
    assert (ours.method, ours.path, ours.fields) == (method, path, fields | {"bot": {"id": BOT}})


def test_the_sdk_parses_the_beginning_of_a_thread(teams, outbound):
    outbound.open_room(post_in(CHANNEL), "Pears")
    ours = teams.requests[0].fields
    parsed = known(api.CreateConversationParams, {name: ours[name] for name in ours.keys() - {"bot", "isGroup"}})
    assert known(api.ChannelData, parsed.channel_data).channel.id == GENERAL
    assert known(api.MessageActivityInput, ours["activity"]).text == "<b>Pears</b>"


def test_the_sdk_knows_every_element_of_a_card(teams, outbound):
    (markup,) = outbound.render("**a** *b* ~~c~~ `d` [e](https://a.invalid)\n\n> f\n\n```\ng\n```", live=True)
    outbound.send(post_in(GROUP_CHAT), Part(markup, ALICE, (("Approve", "approve:1"),)))
    activity = dict(teams.requests[0].fields)
    assert activity.pop("summary")  # the protocol has it, and the SDK only on messages that arrive
    assert "summary" in api.MessageActivity.model_fields
    (attachment,), theirs = activity["attachments"], api.MessageActivityInput().add_card(cards.AdaptiveCard())
    assert known(api.MessageActivityInput, activity).attachments[0].content_type == theirs.attachments[0].content_type
    parts = list(typed_parts(attachment))
    assert {type(known(ELEMENTS[part["type"]], part)) for part in parts} == set(ELEMENTS.values())
    known(cards.TeamsCardProperties, attachment["content"]["msteams"])


def test_the_sdk_parses_a_picture_an_offer_and_an_uploaded_file(teams, outbound):
    teams.open_direct_chat("alice")
    post, table = post_in(direct("alice")), Upload("prices.csv", "text/csv", 6, io.BytesIO(b"pear,3"), "download:1")
    outbound.upload(post, picture("png", 10, 10))
    outbound.upload(post, table)
    info = known(api.FileUploadInfo, teams.upload_info(teams.offers[0]))
    outbound.hand_over(post, json.dumps(info.model_dump(by_alias=True)), table)
    activities = [request.fields for request in teams.requests[1:]]
    assert all(known(api.MessageActivityInput, activity).text is None for activity in activities)
    shown, offer, file = (known(api.Attachment, activity["attachments"][0]) for activity in activities)
    assert shown.content_url.startswith("data:image/png;base64,")
    assert known(api.FileConsentCard, offer.content).accept_context == {"value": "download:1"}
    assert known(api.FileInfoCard, file.content).unique_id == info.unique_id
