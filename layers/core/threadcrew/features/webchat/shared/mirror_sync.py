"""At a mirror: applying what the room's home says, once and in order. Nothing here reaches our intake or bots."""

from collections.abc import Mapping

from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import Changes, Ended, History, Leave, News, State
from threadcrew.domain.federation.shared_rooms import MOST_GUESTS_OF_A_PEER, Mirror
from threadcrew.domain.people.person import identity
from threadcrew.domain.webchat.rooms import Member, home_of
from threadcrew.features.webchat.shared import invitations, parties
from threadcrew.features.webchat.shared.mirror_update import Mirroring
from threadcrew.tasks.transaction import Transaction

MOST_BACK_FILLED = 5_000

_ORPHANS_A_ROUND = 10


def hear(transaction: Transaction, peer: Peer, news: News) -> None:
    copy = _copy_of(transaction, peer, news.room)
    if parties.is_same(copy.mirror.home, peer):
        _follow_seats(transaction, copy, peer, news)
    else:
        copy.drop(copy.mirror.seats, "peer_removed")
    if copy.mirror.seats:
        copy.mirror = copy.mirror.replace(heard=max(copy.mirror.heard, news.latest))
        if isinstance(news, Changes):
            _apply_changes(transaction, copy, news)
        elif isinstance(news, History):
            _back_fill(transaction, copy, news)
        _count_answer(copy, news)
    copy.save()


def ended(transaction: Transaction, peer: Peer, word: Ended) -> None:
    copy = _copy_of(transaction, peer, word.room)
    seated = _holding(copy.mirror, word.seats)
    copy.drop(seated, "ended")
    for account, id_ in word.seats.items():
        if account not in seated:
            invitations.ended(transaction, peer, word.room, account, id_)
    copy.save()


def cut_off(transaction: Transaction, peer: str, origin: str, seats: Mapping[str, str]) -> None:
    """The room's home, or the hub, has removed us."""
    if mirror := transaction.store.shared.mirror(peer, origin):
        copy = Mirroring(transaction, mirror)
        copy.drop(_holding(mirror, seats), "peer_removed")
        copy.save()


def tend(transaction: Transaction, name: str) -> None:
    store, (peer, _, origin) = transaction.store, name.partition(":")
    if (mirror := store.shared.mirror(peer, origin)) is None or transaction.now < mirror.due_at:
        return
    copy = Mirroring(transaction, mirror.replace(due_at=0))
    if parties.is_present(store, mirror.home):
        copy.leave_for_the_removed()
    else:
        copy.drop(mirror.seats, "peer_removed")
    backlogs = sorted(store.shared.backlogs(mirror.room), key=lambda each: each.account not in copy.mirror.seats)
    for stored in backlogs[: MOST_GUESTS_OF_A_PEER + _ORPHANS_A_ROUND]:
        done = (each.done_in or 0 for each in copy.backlog(stored.account, stored).errands)
        copy.mirror = copy.mirror.replace(heard=max([copy.mirror.heard, *done]))
    copy.save()


def _copy_of(transaction: Transaction, peer: Peer, origin: str) -> Mirroring:
    return Mirroring(
        transaction, transaction.store.shared.mirror(peer.name, origin) or Mirror(parties.of(peer), origin)
    )


def _holding(mirror: Mirror, seats: Mapping[str, str]) -> list[str]:
    return [account for account, seat in mirror.seats.items() if seats.get(account) == seat.invitation]


def _follow_seats(transaction: Transaction, copy: Mirroring, peer: Peer, news: News) -> None:
    """A gap does not delay this. It takes both their own acceptance and the home's word to let one of ours in."""
    store, held = transaction.store, _holding(copy.mirror, news.seats)
    copy.drop([id_ for id_, seat in copy.mirror.seats.items() if id_ not in held and news.latest > seat.since], "ended")
    copy.leave_for_the_removed()
    strays = {}
    for account, id_ in (seat for seat in news.seats.items() if seat[0] not in held):
        known = store.shared.invitations(account, transaction.now)
        invitation = known.named(peer.name, news.room, id_)
        has_agreed = invitation and invitation.state == "accepted" and parties.is_same(invitation.home, peer)
        has_space = len(copy.mirror.seats) < MOST_GUESTS_OF_A_PEER
        if invitation and has_agreed and has_space and not store.people.get(identity("web", account)).removed:
            copy.admit(account, invitation, news.latest, news.last)
            invitations.write(transaction, known.replacing(invitation, invitation.spent()))
        else:
            strays[account] = id_
    if strays:
        copy.mail(Leave(news.room, strays))


def _apply_changes(transaction: Transaction, copy: Mirroring, changes: Changes) -> None:
    """What lies beyond a gap is not kept. The fetch brings it again."""
    mirror = copy.mirror
    if changes.state and (changes.after is None or not mirror.at) and changes.latest > mirror.at:
        floor = mirror.floor if mirror.at else max(changes.last - MOST_BACK_FILLED, 0)
        before = changes.last + 1 if changes.last > floor else 0
        copy.mirror = mirror.replace(at=changes.latest, snapshot_at=changes.latest, floor=floor, before=before)
        copy.mirror = copy.mirror.replace(fetched_at=mirror.fetched_at or transaction.now)
        copy.room = copy.room.replace(last=max(copy.room.last, changes.last))
    elif mirror.at and changes.after is not None and changes.after <= mirror.at <= changes.version:
        copy.mirror = mirror.replace(at=changes.version)
        _keep(transaction, copy, changes)
    else:
        return
    if changes.state and changes.latest >= mirror.state_at:
        copy.mirror = copy.mirror.replace(state_at=changes.latest)
        _apply_state(copy, changes.state)


def _apply_state(copy: Mirroring, state: State) -> None:
    person, room = copy.translator.person, copy.room
    others = {
        person(id_): Member(name=parties.name(name)) for id_, name in state.members.items() if home_of(person(id_))
    }
    copy.room = room.replace(
        name=parties.name(state.name), members=others | {id_: room.members[id_] for id_ in room.accounts}
    )


def _back_fill(transaction: Transaction, copy: Mirroring, history: History) -> None:
    mirror = copy.mirror
    if mirror.before and history.before == mirror.before and history.latest >= mirror.snapshot_at:
        copy.mirror = mirror.replace(before=history.next if mirror.floor + 1 < history.next < mirror.before else 0)
        _keep(transaction, copy, history)


def _keep(transaction: Transaction, copy: Mirroring, news: News) -> None:
    """A page has its messages as they are now, so an event that follows it can have an older copy."""
    messages = {each.id: each for each in news.messages if each.id > copy.mirror.floor}
    known = transaction.store.rooms.entries(copy.room.id, messages)
    for message in messages.values():
        if (old := known.get(message.id)) and old.revision >= message.revision:
            continue
        entry = copy.translator.entry(message).replace(version=old.version if old else 0)
        copy.entries.append(entry)
        if old and entry.removed and not old.removed:
            copy.erase(old)
        if entry.id > copy.room.last:
            copy.room = copy.room.replace(last=entry.id, active_at=transaction.now)
        if entry.author in copy.mirror.seats:
            copy.update(copy.backlog(entry.author).without_send(entry.client_id))


def _count_answer(copy: Mirroring, news: News) -> None:
    """One that gets us no further is left to count as lost, or the two sides would write to each other without end."""
    mirror = copy.mirror
    if news.answers == mirror.fetches and (mirror.at, mirror.before) != mirror.fetched_from:
        copy.mirror = mirror.replace(unanswered=0)
