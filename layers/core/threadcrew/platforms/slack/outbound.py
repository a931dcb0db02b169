import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from slack_sdk.errors import SlackApiError

from threadcrew.domain.messages.message import Address, Mention, place_of
from threadcrew.domain.messages.posts import Answer, EphemeralMessage, PartialAnswer, Post, Slot, Status
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Home, Outbound, Part, Refused, Unauthorized, Upload
from threadcrew.platforms.slack import MANIFEST, api, markup, plan_block
from threadcrew.platforms.slack.client import Client

T = TypeVar("T")

EMOJI = {
    Status.RECEIVED: "eyes",
    Status.ASKING: "thinking_face",
    Status.DONE: "white_check_mark",
    Status.FAILED: "x",
    Status.STOPPED: "octagonal_sign",
}
_EVENT_TYPE = "threadcrew_post"
_CLOCK_SKEW_S = 300
_UPLOAD_WITHIN_S = 18
_MOST_PAGES = 25
_LONGEST_EDIT_BYTES = 4000  # of `text` in `chat.update`, as UTF-8

warnings.filterwarnings("ignore", "assistant.threads.setStatus")  # it would be printed among a server's errors


class SlackOutbound(Outbound):
    def __init__(self, _app: App, credentials: Credentials, home: Home) -> None:
        self._store = home.store
        self._client = Client(credentials.token, base_url=credentials.api_url)

    def render(self, markdown: str, *, live: bool, people: Sequence[Mention] = ()) -> list[str]:
        """Render parts that each fit an edit, as text or as one block, since any may replace a partial answer."""
        parts = markup.render(markdown, live=live, people=people)
        fit = live or all(len(part.encode()) <= _LONGEST_EDIT_BYTES for part in parts)
        return parts if fit else markup.render(markdown, live=True, people=people)

    def send(self, post: Post, part: Part) -> str:
        return _or_as_text(lambda shown: self._send(post, shown), part)

    def _send(self, post: Post, part: Part) -> str:
        with _translated():
            response = self._client.chat_postMessage(
                channel=post.address.room,
                thread_ts=post.address.thread or None,
                text=_mentioning(part),
                blocks=_blocks(part) or None,
                unfurl_links=False,  # a preview would have Slack fetch any address that a model was talked into
                unfurl_media=False,
                metadata={"event_type": _EVENT_TYPE, "event_payload": {"id": post.part_id}},
            )
        return f"{response['channel']}:{response['ts']}" if _is_person(post.address) else str(response["ts"])

    def upload(self, post: Post, upload: Upload) -> str:
        """Stream a file, which the SDK would load whole. Return the file's id, since Slack posts the message later."""
        with _optional(), _translated():
            place = self._client.files_getUploadURLExternal(filename=upload.name, length=upload.size)
            length = {"Content-Length": str(upload.size), "Content-Type": "application/octet-stream"}
            sent = http.request("POST", place["upload_url"], _UPLOAD_WITHIN_S, body=upload.content, headers=length)
            if sent.status != 200:
                raise Refused("upload_failed")
            self._client.files_completeUploadExternal(
                files=[{"id": place["file_id"]}], channel_id=post.address.room, thread_ts=post.address.thread or None
            )
        return str(place["file_id"])

    def order(self, message_id: str) -> str:
        return message_id.rpartition(":")[2].zfill(20)

    def find(self, post: Post, part: Part | Upload) -> str | None:
        thread, oldest = post.address.thread, f"{post.created_at - _CLOCK_SKEW_S:.6f}"
        with _translated(harmless="missing_scope"):  # without a history scope, nobody can tell
            asked: dict[str, Any] = {"oldest": oldest, "include_all_metadata": True, "limit": 200}
            if thread:
                pages = self._client.conversations_replies(channel=self._channel(post.address), ts=thread, **asked)
            else:
                pages = self._client.conversations_history(channel=self._channel(post.address), **asked)
            alike = (each for page in islice(pages, _MOST_PAGES) for each in page["messages"] if _is(each, post, part))
            return next((str(each["ts"]) for each in alike if not self._is_an_earlier_file(post, each)), None)
        return None

    def _channel(self, address: Address) -> str:
        """Return the channel id, opening a person's direct chat. Only `chat.postMessage` takes their id instead."""
        if not _is_person(address):
            return address.room
        return str(self._client.conversations_open(users=address.room)["channel"]["id"])

    def _locate(self, address: Address, message_id: str) -> tuple[str, str]:
        """Return a message's channel and timestamp. A direct post's id holds both, so that needs no `im:write`."""
        channel, _, ts = message_id.rpartition(":")
        return channel or self._channel(address), ts

    def _is_an_earlier_file(self, post: Post, message: dict[str, Any]) -> bool:
        """Whether a file is already recorded as posted: by its own id, or by its message's if `find` found it."""
        ids = [file["id"] for file in message.get("files", ())]
        return bool(ids) and any(self._store.conversations.posted(post.address, id_) for id_ in (*ids, message["ts"]))

    def add_reaction(self, post: Post, status: Status) -> None:
        with _translated(harmless="already_reacted"):
            self._client.reactions_add(channel=post.address.room, timestamp=post.request_id, name=EMOJI[status])

    def remove_reaction(self, post: Post, status: Status) -> None:
        with _translated(harmless="no_reaction"):
            self._client.reactions_remove(channel=post.address.room, timestamp=post.request_id, name=EMOJI[status])

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        _or_as_text(lambda shown: self._edit(post, message_id, shown), part)

    def _edit(self, post: Post, message_id: str, part: Part) -> None:
        """Edit a message. Text too long for `text` is shown as a block, with `text` as its notification fallback.

        An edit cannot turn unfurling off. So an answer that has links is posted anew, and any other edit has none.
        """
        if not isinstance(post.content, Answer):
            part = part.replace(text=markup.without_addresses(part.text))
        elif "://" in part.text:
            raise Refused("an edit could unfurl its links")
        text = part.text.encode()[:_LONGEST_EDIT_BYTES].decode(errors="ignore")
        blocks = _blocks(part) or ([] if text == part.text else [_section(part)])
        with _translated():
            channel, ts = self._locate(post.address, message_id)
            self._client.chat_update(channel=channel, ts=ts, text=text, blocks=blocks)

    def delete(self, post: Post, message_id: str) -> None:
        with _translated(harmless="message_not_found"):
            channel, ts = self._locate(post.address, message_id)
            self._client.chat_delete(channel=channel, ts=ts)

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None:
        """Respond at a slash command's `response_url`, since we may not be in its room, or else post ephemerally."""
        room, thread, parts = post.address.room, post.address.thread or None, markup.render(markdown)
        if not http.is_at(ephemeral.press, self._client.base_url, "slack.com"):
            with _translated():
                self._client.chat_postEphemeral(channel=room, thread_ts=thread, user=ephemeral.person, text=parts[0])
        elif (sent := http.request("POST", ephemeral.press, json={"text": "\n".join(parts)})).status != 200:
            raise Refused(f"status {sent.status}")

    def show_typing(self, address: Address, words: str) -> None:
        """Set a thread's status. The SDK deprecates this method, but its successor can answer `feature_disabled`."""
        if address.thread:
            with _translated():
                self._client.assistant_threads_setStatus(
                    channel_id=address.room, thread_ts=address.thread, status=words
                )

    def stream(self, post: Post, partial: PartialAnswer, slot: Slot | None) -> Slot | None:
        """Stream natively, which Slack does only in threads and only by appending."""
        if not markup.can_stream(partial.text):
            return None
        address, text = post.address, markup.inert_markdown(partial.text)
        if slot is None and address.thread:
            with suppress(Refused), _translated():
                started = self._client.chat_startStream(
                    channel=address.room,
                    thread_ts=address.thread,
                    markdown_text=text,
                    recipient_user_id=partial.author,
                    recipient_team_id=place_of(address.installation),
                )
                return Slot(str(started["ts"]), self.order(str(started["ts"])), partial.text)
        elif slot and slot.streamed is not None and partial.text.startswith(slot.streamed):
            with suppress(Refused), _translated():
                if added := text[len(markup.inert_markdown(slot.streamed)) :]:
                    self._client.chat_appendStream(channel=address.room, ts=slot.message_id, markdown_text=added)
                return slot.replace(streamed=partial.text)
        return None

    def end_stream(self, post: Post, slot: Slot) -> None:
        with suppress(Refused), _translated():  # it has ended already, in one of several ways
            self._client.chat_stopStream(channel=post.address.room, ts=slot.message_id)

    def open_room(self, post: Post, topic: str) -> Address:
        for name in _channel_names(topic):
            with _optional(), _translated(harmless="name_taken"):
                channel = self._client.conversations_create(name=name, is_private=True)["channel"]
                return post.address.replace(room=channel["id"], thread="")
        raise Refused("name_taken")

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        names, since = _channel_names(topic), post.created_at - _CLOCK_SKEW_S
        with _optional(), _translated():
            us = self._client.auth_test()["user_id"]
            pages = self._client.users_conversations(types="private_channel", exclude_archived=True, limit=999)
            return [
                post.address.replace(room=channel["id"], thread="")
                for page in islice(pages, _MOST_PAGES)
                for channel in page["channels"]
                if channel["name"] in names and channel["creator"] == us and channel["created"] >= since
            ]

    def invite(self, room: Address, person: str) -> None:
        with _optional(), _translated(harmless="already_in_channel"):
            self._client.conversations_invite(channel=room.room, users=person)

    def close_room(self, room: Address) -> None:
        with _optional(), _translated(harmless="already_archived"):
            self._client.conversations_archive(channel=room.room)


def _is_person(address: Address) -> bool:
    return MANIFEST.can_write_to(address.room)


def _is(message: dict[str, Any], post: Post, part: Part | Upload) -> bool:
    """Whether a message is this part. A file or a stream cannot carry our id, so its content is compared."""
    if metadata := message.get("metadata"):
        return bool(metadata.get("event_payload", {}).get("id") == post.part_id)
    if not message.get("bot_id") or float(message["ts"]) < post.created_at - 5:
        return False
    if isinstance(part, Upload):
        return any((file.get("name"), file.get("size")) == (part.name, part.size) for file in message.get("files", ()))
    return isinstance(post.content, PartialAnswer) and _opening(message.get("text", "")) == _opening(part.text)


def _opening(text: str) -> list[str]:
    return re.findall(r"[^\W_]", text[:200])[:20]


def _blocks(part: Part) -> list[dict[str, object]]:
    buttons = [
        {"type": "button", "action_id": value, "value": value, "text": {"type": "plain_text", "text": label}}
        for label, value in part.buttons
    ]
    body = plan_block.of(part.checklist) if part.checklist else _section(part)
    return [body, {"type": "actions", "elements": buttons}] if buttons else []


def _or_as_text(show: Callable[[Part], T], part: Part) -> T:
    """Show a part. A checklist whose `plan` block Slack refuses is shown as text."""
    try:
        return show(part)
    except Refused as refusal:
        if not (part.checklist and plan_block.is_refused(refusal)):
            raise
    return show(part.replace(checklist=None))


def _section(part: Part) -> dict[str, object]:
    """Build a section block. Without `verbatim`, Slack would turn "@here" into a ping."""
    return {"type": "section", "text": {"type": "mrkdwn", "text": _mentioning(part), "verbatim": True}}


def _mentioning(part: Part) -> str:
    return f"<@{part.mention.id}>\n{part.text}" if part.mention else part.text


def _channel_names(topic: str) -> list[str]:
    """Return the names to try. An archived channel keeps its name, so a repeated topic gets a number."""
    name = "-".join(re.findall(r"\w+", topic.lower()))[:70] or "crew"
    return [name, *(f"{name}-{number}" for number in range(2, 10))]


@contextmanager
def _optional() -> Iterator[None]:
    """Make a missing scope a final refusal, so that an app works on without rooms or files."""
    try:
        yield
    except Unauthorized as refusal:
        raise Refused(str(refusal)) from None


@contextmanager
def _translated(harmless: str = "") -> Iterator[None]:
    try:
        yield
    except SlackApiError as failure:
        response = failure.response
        error = str(response.get("error"))
        if error != harmless:
            raise api.failure(response.status_code, error, response.headers) from None


connect = SlackOutbound
