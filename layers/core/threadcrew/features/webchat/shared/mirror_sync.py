"""At a mirror: applying what the room's home says, once and in order. Nothing here reaches our intake or bots."""

from collections.abc import Mapping

from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import Changes, Ended, History, Leave, News, State
from threadcrew.domain.federation.shared_rooms import MOST_GUESTS_OF_A_PEER, Mirror
from threadcrew.domain.people.person import identity
from threadcrew.domain.webchat.rooms import Loan, Member, home_of
from threadcrew.features.webchat.shared import invitations, parties
from threadcrew.features.webchat.shared.mirror_update import MirrorUpdate
from threadcrew.tasks.transaction import Transaction

MOST_BACK_FILLED = 5_000

_ORPHANS_A_SWEEP = 10


def receive(transaction: Transaction, peer: Peer, news: News) -> None:
    update = _update_of(transaction, peer, news.room)
    if parties.is_same(update.mirror.home, peer):
        _follow_seats(transaction, update, peer, news)
    else:
        update.drop(update.mirror.seats, "peer_removed")
    if update.mirror.seats:
        update.mirror = update.mirror.replace(heard=max(update.mirror.heard, news.latest))
        if isinstance(news, Changes):
            _apply_changes(transaction, update, news)
        elif isinstance(news, History):
            _back_fill(transaction, update, news)
        _count_answer(update, news)
    update.save()


def ended(transaction: Transaction, peer: Peer, ending: Ended) -> None:
    update = _update_of(transaction, peer, ending.room)
    seated = _holding(update.mirror, ending.seats)
    update.drop(seated, "ended")
    for account, id_ in ending.seats.items():
        if account not in seated:
            invitations.ended(transaction, peer, ending.room, account, id_)
    update.save()


def cut_off(transaction: Transaction, peer: str, origin: str, seats: Mapping[str, str]) -> None:
    """Drops a mirror's members, after the room's home or the hub has removed us as a peer."""
    if mirror := transaction.store.shared.mirror(peer, origin):
        update = MirrorUpdate(transaction, mirror)
        update.drop(_holding(mirror, seats), "peer_removed")
        update.save()


def sweep(transaction: Transaction, name: str) -> None:
    store, (peer, _, origin) = transaction.store, name.partition(":")
    if (mirror := store.shared.mirror(peer, origin)) is None or transaction.now < mirror.due_at:
        return
    update = MirrorUpdate(transaction, mirror.replace(due_at=0))
    if parties.is_present(store, mirror.home):
        update.leave_for_removed_people()
    else:
        update.drop(mirror.seats, "peer_removed")
    backlogs = sorted(store.shared.backlogs(mirror.room), key=lambda each: each.account not in update.mirror.seats)
    for stored in backlogs[: MOST_GUESTS_OF_A_PEER + _ORPHANS_A_SWEEP]:
        done = (each.done_in or 0 for each in update.backlog(stored.account, stored).errands)
        update.mirror = update.mirror.replace(heard=max([update.mirror.heard, *done]))
    update.save()


def _update_of(transaction: Transaction, peer: Peer, origin: str) -> MirrorUpdate:
    stored = transaction.store.shared.mirror(peer.name, origin)
    return MirrorUpdate(transaction, stored or Mirror(parties.of(peer), origin))


def _holding(mirror: Mirror, seats: Mapping[str, str]) -> list[str]:
    return [account for account, seat in mirror.seats.items() if seats.get(account) == seat.invitation]


def _follow_seats(transaction: Transaction, update: MirrorUpdate, peer: Peer, news: News) -> None:
    """Updates our members, even across a gap. Joining takes both the person's acceptance and the home's news."""
    store, held = transaction.store, _holding(update.mirror, news.seats)
    gone = [id_ for id_, seat in update.mirror.seats.items() if id_ not in held and news.latest > seat.since]
    update.drop(gone, "ended")
    update.leave_for_removed_people()
    strays = {}
    for account, id_ in (seat for seat in news.seats.items() if seat[0] not in held):
        known = store.shared.invitations(account, transaction.now)
        invitation = known.named(peer.name, news.room, id_)
        has_agreed = invitation and invitation.state == "accepted" and parties.is_same(invitation.home, peer)
        has_space = len(update.mirror.seats) < MOST_GUESTS_OF_A_PEER
        if invitation and has_agreed and has_space and not store.people.get(identity("web", account)).removed:
            update.admit(account, invitation, news.latest, news.last)
            invitations.write(transaction, known.replacing(invitation, invitation.spent()))
        else:
            strays[account] = id_
    if strays:
        update.send_home(Leave(news.room, strays))


def _apply_changes(transaction: Transaction, update: MirrorUpdate, changes: Changes) -> None:
    """Applies a snapshot or the next changes. Changes beyond a gap are dropped, and fetched again."""
    mirror = update.mirror
    if changes.state and (changes.after is None or not mirror.at) and changes.latest > mirror.at:
        floor = mirror.floor if mirror.at else max(changes.last - MOST_BACK_FILLED, 0)
        before = changes.last + 1 if changes.last > floor else 0
        update.mirror = mirror.replace(at=changes.latest, snapshot_at=changes.latest, floor=floor, before=before)
        update.mirror = update.mirror.replace(fetched_at=mirror.fetched_at or transaction.now)
        update.room = update.room.replace(last=max(update.room.last, changes.last))
    elif mirror.at and changes.after is not None and changes.after <= mirror.at <= changes.version:
        update.mirror = mirror.replace(at=changes.version)
        _keep(transaction, update, changes)
    else:
        return
    if changes.state and changes.latest >= mirror.state_at:
        update.mirror = update.mirror.replace(state_at=changes.latest)
        _apply_state(update, changes.state, changes.lent)


def _apply_state(update: MirrorUpdate, state: State, lent: Mapping[str, tuple[str, ...]]) -> None:
    person, room = update.translator.person, update.room
    names = {person(id_): name for id_, name in state.members.items()}
    others = {id_: Member(name=parties.name(name)) for id_, name in names.items() if home_of(id_)}
    ours = {id_: room.members[id_].replace(loan=Loan(lent[id_]) if id_ in lent else None) for id_ in room.accounts}
    update.room = room.replace(name=parties.name(state.name), members=others | ours)


def _back_fill(transaction: Transaction, update: MirrorUpdate, history: History) -> None:
    mirror = update.mirror
    if mirror.before and history.before == mirror.before and history.latest >= mirror.snapshot_at:
        update.mirror = mirror.replace(before=history.next if mirror.floor + 1 < history.next < mirror.before else 0)
        _keep(transaction, update, history)


def _keep(transaction: Transaction, update: MirrorUpdate, news: News) -> None:
    """Stores messages, unless a newer revision is here: a page of history can be newer than a later event."""
    messages = {each.id: each for each in news.messages if each.id > update.mirror.floor}
    known = transaction.store.rooms.entries(update.room.id, messages)
    for message in messages.values():
        if (old := known.get(message.id)) and old.revision >= message.revision:
            continue
        entry = update.translator.entry(message).replace(version=old.version if old else 0)
        update.entries.append(entry)
        if old and entry.removed and not old.removed:
            update.erase(old)
        if entry.id > update.room.last:
            update.room = update.room.replace(last=entry.id, active_at=transaction.now)
        if entry.author in update.mirror.seats:
            update.put_backlog(update.backlog(entry.author).without_send(entry.client_id))


def _count_answer(update: MirrorUpdate, news: News) -> None:
    """Resets the backoff only if a fetch made progress, or the two sides would exchange messages without end."""
    mirror = update.mirror
    if news.answers == mirror.fetches and (mirror.at, mirror.before) != mirror.fetched_from:
        update.mirror = mirror.replace(unanswered=0)
