"""Posts to the web chat by writing its rooms' records. Every call is idempotent."""

from collections.abc import Callable, Sequence

from threadcrew.domain.messages import posts
from threadcrew.domain.messages.message import Address, Mention
from threadcrew.domain.messages.posts import Answer, Notice, PartialAnswer, Post
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task import questions
from threadcrew.domain.webchat.rooms import LONGEST_REFUSAL, CardKind, Entry, GuestView, Room, home_of
from threadcrew.platforms.contract import Home, Outbound, Part, Refused
from threadcrew.platforms.web import inbound, timeline
from threadcrew.store import retrying

_LONGEST = 250_000  # a message has to fit one page of the API
_CARDS: dict[str, CardKind | None] = {
    **{kind: form.card for kind, form in questions.FORMS.items()},
    "progress": "progress",
    "host": "progress",
    "paused": "paused",
    "task": None,
    "heard": None,
}
"""The card to show for a notice, by its kind or else by its phrase's section."""


class WebOutbound(Outbound):
    def __init__(self, _app: App, _credentials: Credentials, home: Home) -> None:
        self._store, self._send, self._now = home.store, home.send, home.clock

    def render(self, markdown: str, *, live: bool, people: Sequence[Mention] = ()) -> list[str]:
        return [markdown[start : start + _LONGEST] for start in range(0, len(markdown), _LONGEST)]

    def send(self, post: Post, part: Part) -> str:
        return self._append(post, self._shown(post, part), post.part_id)

    def add_reaction(self, post: Post, status: posts.Status) -> None:
        self._change(post, post.request_id, lambda entry: entry.showing(status))

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        def replaced(old: Entry) -> Entry:
            if old.removed:
                raise Refused("message_deleted")
            return self._shown(post, part).replace(id=old.id, at=old.at, changed=old.changed, version=old.version)

        self._change(post, message_id, replaced)

    def delete(self, post: Post, message_id: str) -> None:
        self._change(post, message_id, lambda entry: entry.taken_away("deleted"))

    def send_ephemeral(self, post: Post, ephemeral: posts.EphemeralMessage, markdown: str) -> None:
        """Put a guest's refusal on their request, or post it if their deployment could not show it there.

        Whoever pressed a button got the message as the API's response.
        """
        home = home_of(ephemeral.person)
        if not (home and post.request_id and (peer := self._store.peers.present(home))):
            return
        if peer.can("refusals"):
            words = markdown[:LONGEST_REFUSAL]
            self._change(post, post.request_id, lambda entry: entry if entry.removed else entry.replace(refusal=words))
        else:
            self.send(post, Part(markdown, guest_view=GuestView(markdown)))

    def open_room(self, post: Post, topic: str) -> Address:
        """Create a task room, which has no members until its author is invited."""
        source, id_ = self._room(post.address.room), f"t{post.task}"
        if self._store.rooms.get(id_) is None:
            self._write(Room(id_, "task", {}, topic, source=source.id, task=post.task, active_at=self._now()))
        self._append(post, Entry("threadcrew", "", topic, post.address.thread, post.task, card="room", room=id_), id_)
        return inbound.address(id_)

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        return []

    def invite(self, room: Address, person: str) -> None:
        def make_admin() -> None:
            known = self._room(room.room)
            if not self._room(known.source).has(person):
                raise Refused("not_a_member")
            if not known.is_run_by(person):
                timeline.seat(self._store, known.id, [person], self._now())
                self._write(known.with_member(person, "admin"))

        retrying(make_admin)

    def close_room(self, room: Address) -> None:
        def close() -> None:
            if (known := self._store.rooms.get(room.room)) and not known.closed_at:
                self._write(known.replace(closed_at=self._now()))

        retrying(close)

    def _shown(self, post: Post, part: Part) -> Entry:
        """Build the entry for a part. An open approval mentions the members who are asked to decide."""
        entry = _entry(post, part)
        task = self._store.tasks.get(post.task) if entry.card == "approval" and entry.buttons else None
        if task and task.deciders and task.address == post.address:
            return entry.replace(mentions=task.deciders.present)
        return entry

    def _append(self, post: Post, new: Entry, sent_as: str) -> str:
        def append() -> int:
            room = self._room(post.address.room)
            if known := self._store.rooms.sent(room.id, sent_as):
                return known
            room, entry = timeline.appended(room, new, self._now())
            self._write(room, entry, sent_as)
            return entry.id

        return str(retrying(append))

    def _change(self, post: Post, message_id: str, rule: Callable[[Entry], Entry]) -> None:
        def change() -> None:
            room = self._room(post.address.room)
            if (entry := self._store.rooms.entry(room.id, int(message_id))) is None:
                raise Refused("message_deleted")
            if (changed := rule(entry)) != entry:
                self._write(room, changed, before=entry)

        retrying(change)

    def _room(self, room_id: str) -> Room:
        room = self._store.rooms.get(room_id)
        if room is None or room.closed_at:
            raise Refused("room_deleted")
        return room

    def _write(self, room: Room, entry: Entry | None = None, sent_as: str = "", before: Entry | None = None) -> None:
        now = self._now()
        batch, write = self._store.batch(now), timeline.write(self._store, room, now, entry, before)
        batch.put_room(write.room, entry)
        if entry and sent_as:
            batch.add_sent(room.id, sent_as, entry.id)
        mails = list(map(batch.send, write.peer_messages))
        batch.commit()
        self._send([*write.announcements, *mails])


def _entry(post: Post, part: Part) -> Entry:
    content = post.content
    bot = content.bot if isinstance(content, Answer | PartialAnswer) else ""
    return Entry(
        "bot" if bot else "threadcrew",
        bot,
        part.text,
        post.address.thread,
        post.task,
        mentions=(part.mention.id,) if part.mention else (),
        files=(part.file,) if part.file else (),
        card=None if part.file else _card(content),
        buttons=part.buttons,
        is_growing=isinstance(content, PartialAnswer),
        guest_view=part.guest_view,
    )


def _card(content: posts.Content) -> CardKind | None:
    """Choose the card for a post. A notice with a slot is one that a task keeps up to date."""
    if isinstance(content, Notice) and content.slot:
        return _CARDS.get(content.kind or content.phrase.key.partition(".")[0], "question")
    if isinstance(content, Notice) and content.buttons:
        return "notice"
    if isinstance(content, Answer) and content.cites and content.cites.version:
        return "delivery"
    label = content.sections[0].label if isinstance(content, Answer) else None
    return "report" if label and label.key.startswith("report.") else None


connect = WebOutbound
