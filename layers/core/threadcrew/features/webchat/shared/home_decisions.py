"""At a room's home: decides guests' requests by the rules for our own people."""

from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.peer_messages import Objection, Send
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import Ended, Outcome, Request
from threadcrew.domain.federation.shared_rooms import LastDecision
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Message
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.task.task import task_id
from threadcrew.domain.webchat.rooms import Entry, Room, address, home_of, with_home
from threadcrew.features.webchat import membership, mentions, message_rules
from threadcrew.features.webchat.shared import guests, parties
from threadcrew.platforms.web import inbound, timeline
from threadcrew.tasks.transaction import Transaction


def decide(transaction: Transaction, peer: Peer, request: Request) -> None:
    """Decides a request once. A repeat gets the same outcome, and one older than the last is ignored."""
    seat, guest = {request.account: request.invitation}, address(request.account, peer.name)
    room, _ = guests.seated(transaction.store, peer, request.room, seat)
    if room is None:
        return transaction.send(Send(peer.name, Ended(request.room, seat)))
    sharing = transaction.store.shared.sharing(room.id)
    decided = sharing.decided.get(guest, LastDecision())
    if request.number < decided.number:
        return None
    if request.number > decided.number:
        try:
            decided = LastDecision(request.number, _carry_out(transaction, room, guest, request))
        except Denial as denial:
            decided = LastDecision(request.number, refusal=Objection(denial.code, denial.message))
        transaction.also(lambda batch: batch.put_sharing(sharing.replace(decided=sharing.decided | {guest: decided})))
    outcome = Outcome(room.id, request.account, request.invitation, request.number, decided.version, decided.refusal)
    return transaction.send(Send(peer.name, outcome))


def _carry_out(transaction: Transaction, room: Room, guest: str, request: Request) -> int:
    """Applies a request, and returns the room's version that shows it. A denial comes before any write."""
    name = parties.name(request.name or room.members[guest].name)
    author = Account(guest, with_home(name, guest))
    if request.action == "send":
        if transaction.store.rooms.sent(room.id, f"{guest}:{request.client_id}"):
            return room.version
        _send(transaction, room, author, name, request)
    elif request.action == "press":
        _press(transaction, room, author, request)
        return room.version
    else:
        wanted = message_rules.amended(transaction, room, author, request.message, request.action, request.text)
        message_rules.write_amended(transaction, room, wanted)
    return room.version + 1


def _send(transaction: Transaction, room: Room, author: Account, name: str, request: Request) -> None:
    store, thread = transaction.store, request.thread
    if not request.client_id:
        raise Denial("invalid", "invalid", "A message needs a client id.")
    files = tuple(parties.file(each, home_of(author.id), room.id, thread) for each in dict.fromkeys(request.files))
    text = message_rules.words(request.text, files)
    message_rules.check_rate(transaction, author)
    quoted = membership.shown(store, room, request.quote, to_a_guest=True) if request.quote else None
    # Their mirror has checked the text, against names that may have changed since.
    people = tuple(filter(room.has, dict.fromkeys(request.mentions)))
    entry = Entry("person", author.id, text, thread, "", request.client_id, people, request.quote or None, files)
    room = room.replace(members=room.members | {author.id: room.members[author.id].replace(name=name)})
    room, entry = timeline.appended(room, entry.replace(name=name), transaction.now)
    said = inbound.message(room, author, entry)
    bots = mentions.bots_in(store, room, author, text)
    if task := _start_task(transaction, room, said, bots, quoted):
        return message_rules.write_new(transaction, room, entry.replace(task=task), said)
    is_for_a_bot = inbound.routed(room, said, bots, replies_to_us=bool(quoted and quoted.sender != "person")).addressed
    line = Line.of(said)
    transaction.also(lambda batch: batch.put_line(said.address, line.replace(stamp=batch.stamp(task_id(said)))))
    return message_rules.write_new(transaction, room, entry.replace(is_unheeded=is_for_a_bot), said)


def _start_task(transaction: Transaction, room: Room, said: Message, bots: list[str], quoted: Entry | None) -> str:
    """Returns the task that takes a message, if its guest has a loan and addresses us. Any other is only history."""
    if (loan := room.loan_to(said.author.id)) is None:
        return ""
    from threadcrew.features.webchat.shared import guest_tasks  # other peer messages do without intake

    is_reply = bool(quoted and guest_tasks.is_reply_to_theirs(transaction, quoted, said.author.id, loan))
    if quoted:
        said = said.replace(quote=message_rules.quotation(transaction.store, quoted.as_guests_see_it))
    incoming = inbound.routed(
        room, said, bots, replies_to_us=is_reply or guest_tasks.is_bare_command(transaction, said)
    )
    return guest_tasks.receive(transaction, incoming) if incoming.addressed else ""


def _press(transaction: Transaction, room: Room, author: Account, request: Request) -> None:
    """Presses a button that guests are shown. Its task checks that it is this guest's."""
    from threadcrew.features.webchat.shared import guest_tasks  # other peer messages do without intake

    entry = membership.shown(transaction.store, room, request.message, to_a_guest=True).as_guests_see_it
    if all(value != request.button for _, value in entry.buttons):
        raise Denial("invalid", "no_such_button", "That message no longer has that button.")
    client_id = f"{request.invitation}-{request.number}"
    guest_tasks.receive(transaction, inbound.pressed(room, author, entry, client_id, request.button, transaction.now))
