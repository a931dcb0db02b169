"""Posts to Teams as the bot."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import EphemeralMessage, Notice, Post, Status
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Home, NotPrivateHere, Outbound, Part, Refused, Sent, Upload
from threadcrew.platforms.pacing import Pacer
from threadcrew.platforms.spans import Span
from threadcrew.platforms.teams import PUBLIC_HOST, api, files, ids, markup, posts
from threadcrew.platforms.teams.cards import Json
from threadcrew.platforms.teams.directory import Directory

REACTIONS = {
    Status.RECEIVED: "1f440_eyes",
    Status.ASKING: "think",
    Status.DONE: "2705_whiteheavycheckmark",
    Status.FAILED: "274c_crossmark",
    Status.STOPPED: "270b_raisedhand",
}
_REACTIONS_PER_S = 2
_LONGEST_TOPIC = 100


class TeamsOutbound(Outbound):
    """Has no `find` or `find_rooms`: a bot cannot read a conversation, and Teams has no idempotency key.

    Answers are streamed by edits. A native stream works only in a personal chat, one at a time, for two minutes.
    """

    render = staticmethod(posts.render)

    def __init__(self, app: App, credentials: Credentials, home: Home) -> None:
        self._app, self._api = app, api.Api(credentials)
        self._api_url, self._directory = credentials.api_url, Directory(home.notes("teams"))
        self._now, self._reactions = home.clock, Pacer(_REACTIONS_PER_S, home)

    def send(self, post: Post, part: Part) -> str | Sent:
        return self._post(post, _activity(post, part))

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        self._call("PUT", post.address, message_id, json=_activity(post, part))

    def delete(self, post: Post, message_id: str) -> None:
        with http.harmless(api.NO_ACTIVITY):
            self._call("DELETE", post.address, message_id)

    def can_upload(self, address: Address, media_type: str, size: int) -> bool:
        return ids.person_in(address) is not None or files.may_be_shown(media_type, size)

    def upload(self, post: Post, upload: Upload) -> str | Sent:
        """Show a small picture. In a personal chat, offer any other file that we keep."""
        activity = files.as_picture(upload)
        if not activity and upload.button and ids.person_in(post.address):
            activity = files.as_offer(upload)
        if not activity:
            raise Refused("not_a_small_picture")
        return self._post(post, activity)

    def hand_over(self, post: Post, press: str, upload: Upload) -> None:
        if not ids.person_in(post.address):
            raise Refused("not_a_personal_chat")
        self._call("POST", post.address, json=files.put_in_onedrive(press, upload, self._api_url))

    def add_reaction(self, post: Post, status: Status) -> None:
        self._react("PUT", post, status)

    def remove_reaction(self, post: Post, status: Status) -> None:
        self._react("DELETE", post, status)

    def show_typing(self, address: Address, words: str) -> None:
        if not ids.is_channel(address):  # a channel shows none, and would count it against its rate limit
            self._call("POST", address, json={"type": "typing"})

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None:
        """Send a targeted message, which only a group or a channel takes."""
        address = post.address
        recipient = "" if ids.person_in(address) else self._directory.user_id(address, ephemeral.person)
        if not (recipient and self._takes_targeted(address)):
            raise NotPrivateHere("no_targeted_messages")
        for text in self.render(markdown):
            self._send_targeted(address, recipient, posts.as_text(Part(text)))

    def open_room(self, post: Post, topic: str) -> Address:
        """Begin a thread in the channel that asked. It has the same readers, and a bot can create nothing else."""
        if not ids.is_channel(post.address):
            raise Refused("only_channels_have_threads")
        title = Part(markup.as_html([Span(topic[:_LONGEST_TOPIC], frozenset(["bold"]))]))
        channel = {"channel": {"id": ids.room_id(post.address)}}
        created = self._create(post.address, channel, isGroup=True, activity=posts.as_text(title))
        return post.address.replace(thread=created.field("activityId", str))

    def _takes_targeted(self, address: Address) -> bool:
        """Whether a room is surely in the public cloud, where Microsoft gives every bot targeted messages.

        A cloud without targeted messages would show one to everyone. A configured proxy counts as the public cloud.
        """
        service_url = self._directory.own_service_url(address)
        if api.is_microsofts(service_url):
            return urlsplit(service_url).hostname == PUBLIC_HOST
        return self._api.is_trusted(service_url)

    def _send_targeted(self, address: Address, recipient: str, activity: Json) -> None:
        targeted = activity | {"recipient": {"id": recipient, "isTargeted": True}}
        try:
            self._call("POST", address, query="isTargetedActivity=true", json=targeted)
        except http.Declined as refusal:
            raise NotPrivateHere(str(refusal)) from None

    def _react(self, method: str, post: Post, status: Status) -> None:
        """Keep to Teams' limit on reactions, which holds across all conversations."""
        with self._reactions.call():
            self._call(method, post.address, post.request_id, "reactions", REACTIONS[status])

    def _post(self, post: Post, activity: Json) -> str | Sent:
        """Teams may take a post and give no id. Such a post cannot be edited, and must not be sent again."""
        response = self._call("POST", post.address, json=activity)
        with suppress(http.ResponseUnreadable):
            if id_ := response.field("id", str):
                return id_
        return Sent(f"unknown-{post.part_id}", self.order(str(int(self._now() * 1000))))

    def _call(self, method: str, address: Address, *path: str, **request: Any) -> http.Response:
        person = ids.person_in(address)
        conversation = self._direct_chat(address, person) if person else ids.conversation_id(address)
        service_url = self._directory.service_url(address)
        return self._api.call(method, service_url, "conversations", conversation, "activities", *path, **request)

    def _direct_chat(self, address: Address, person: str) -> str:
        """Open a person's chat once. Their `29:` id needs only a shared team, and their object id the app installed."""
        if not (chat := self._directory.chat(address, person)):
            member = {"id": self._directory.user_id(address, person) or person}
            chat = self._create(address, {}, members=[member]).field("id", str)
            self._directory.keep_chat(address, person, chat)
        return chat

    def _create(self, address: Address, channel_data: Json, **parameters: object) -> http.Response:
        tenant = address.installation
        parameters |= {"bot": {"id": self._app.user_id}, "tenantId": tenant}
        parameters["channelData"] = channel_data | {"tenant": {"id": tenant}}
        return self._api.call("POST", self._directory.service_url(address), "conversations", json=parameters)


def _activity(post: Post, part: Part) -> Json:
    """A notice that may be edited is always a card: a client can go on showing a card that has become text."""
    is_live = isinstance(post.content, Notice) and post.content.slot is not None
    return posts.as_card(part) if part.buttons or is_live else posts.as_text(part)


connect = TeamsOutbound
