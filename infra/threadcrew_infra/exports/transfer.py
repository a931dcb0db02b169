"""Moves a stack's records and files into an export, and out of one."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.bot import Bot, BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.files.file import File
from threadcrew.files import storage
from threadcrew.ports import CHUNK_BYTES, Blobs
from threadcrew.store import Batch, archive
from threadcrew.store.archive import Archive, Item
from threadcrew.tasks import bot_versions, indexing
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction
from threadcrew_infra.exports import export_file, imported_schedules, imported_tasks, imported_triggers
from threadcrew_infra.exports.export_file import Piece
from threadcrew_infra.exports.held_back import HeldBack, is_held_back
from threadcrew_infra.exports.outline import Outline, outline_of
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import counted


@dataclass
class Exported:
    records: int = 0
    due: int = 0
    files: int = 0
    files_gone: int = 0
    """How many files were deleted during the export, or are damaged."""
    tokens_left: list[str] = field(default_factory=list)
    """The installations whose own tokens stay behind."""
    connections_left: set[str] = field(default_factory=set)
    """The MCP servers whose connections stay behind."""


@dataclass(frozen=True)
class Imported:
    counts: Counter[bool]
    """The records that were added (True), and those already there (False)."""
    outline: Outline
    held_back: HeldBack


def export(source: Archive, blobs: Blobs, path: Path, count: Callable[[], None] = lambda: None) -> Exported:
    exported, files = Exported(), list[File]()
    export_file.write(path, counted(chain(_portable(source, exported, files), _pieces(blobs, files, exported)), count))
    return exported


def import_into(
    target: Archive,
    deployment: Deployment,
    path: Path,
    *,
    merge: bool,
    run_schedules: bool = False,
    take_over: bool = False,
    count: Callable[[], None] = lambda: None,
) -> Imported:
    """Imports a file, idempotently.

    `take_over` says that the old stack has done nothing since the export, so that its work under way goes on here.
    """
    store, carried = deployment.store, export_file.checked_files(path)  # before anything is written
    outline, own_tasks = outline_of(path), chain(store.tasks.unfinished(), store.tasks.finished())
    if not merge and any(task.id not in outline.task_ids for task in own_tasks):
        raise Problem(
            "This stack has tasks of its own. With --merge it keeps its own record wherever both have one, "
            "such as for a month's usage or the terminal's room."
        )
    for file_id, chunks in export_file.files(path):
        if store.files.get(file_id) is None:
            deployment.blobs.write(file_id, chunks)
    counts, cards = Counter[bool](), {card.name: card for card in store.bots.cards_with_concierge()}
    new_schedules = list[Item]()
    for stage in range(3):
        items = (item for item in export_file.items(path) if _stage_of(item) == stage and not archive.trigger_of(item))
        items = (item for item in items if not (_is_foreign(item, cards) or _lacks_bytes(item, carried)))
        items = (item if take_over else imported_tasks.unscheduled(item) for item in items if not is_held_back(item))
        items = items if run_schedules else (imported_schedules.suspended(item) for item in items)
        while some := list(counted(islice(items, 200), count)):
            counts.update(added := archive.add(target, some))
            new_schedules += filter(archive.schedule_of, compress(some, added))
    commit(deployment, lambda transaction: transaction.also(Batch.note_cards_changed))
    indexing.request_if_needed(deployment)
    imported_triggers.add(deployment, outline.items, take_over=take_over)
    held_back, under_way = HeldBack(target, path, outline.items), outline.under_way
    imported_tasks.pause(deployment, under_way)  # also those that an interrupted import has left unscheduled
    if take_over:
        counts.update(held_back.release())
        imported_tasks.resume(deployment, under_way)
    else:
        held_back.tell_conversations(deployment)
    if run_schedules:
        imported_schedules.resume(deployment, outline.items)
    else:
        imported_schedules.tell_authors(deployment, new_schedules)  # by now their rooms are there
    return Imported(counts, outline, held_back)


def carry_over_versions(deployment: Deployment, items: Iterable[Item]) -> None:
    """Carries over edits to configured bots from a chat or the console, where both stacks configure them alike."""
    histories = defaultdict[str, list[BotVersion]](list)
    exported = filter(None, map(archive.bot_version_of, items))
    for bot_version in sorted(exported, key=lambda each: -each.number):
        histories[bot_version.card.id].append(bot_version)

    def carry_over(history: list[BotVersion], transaction: Transaction) -> None:
        latest, name = history[0], history[0].card.name
        card = transaction.store.bots.card(name)
        ours = transaction.store.bot_versions.get(card.id, card.version) if card and card.id == latest.card.id else None
        if ours and not ours.by and _content(next((each for each in history if not each.by), ours)) == _content(ours):
            bot_versions.publish(transaction, latest.replace(card=latest.card.replace(version=ours.number)))

    for history in (history for history in histories.values() if history[0].by):
        commit(deployment, partial(carry_over, history))


def unserved_installations(deployment: Deployment, items: Iterable[Item]) -> list[str]:
    """The file's installations that the stack cannot serve, because it has another app or none."""
    installations = filter(None, map(archive.installation_of, items))
    return sorted(
        each.key for each in installations if not (each.ended_by or each.belongs_to(deployment.app(each.app)))
    )


def _stage_of(item: Item) -> int:
    """Orders an import, so that the sweeper finds no file before its message, and no task before its data."""
    return 2 if archive.is_due(item) else 1 if archive.file_of(item) else 0


def _is_foreign(item: Item, cards: dict[str, Card]) -> bool:
    """Whether an item conflicts with one of the stack's bots: a copy of another card, or a later version."""
    if copy := archive.copied_card(item):
        return cards.get(copy.name, copy) != copy
    bot_version = archive.bot_version_of(item)
    ours = cards.get(bot_version.card.name) if bot_version else None
    return bool(bot_version and ours and ours.id == bot_version.card.id and bot_version.number > ours.version)


def _content(bot_version: BotVersion) -> tuple[Bot, Card]:
    return bot_version.bot.replace(changed_at=0), bot_version.card.replace(version=0)


def _lacks_bytes(item: Item, carried: set[str]) -> bool:
    """Whether to skip a file's record, so that the file is fetched again. Fetching a peer's file needs the record."""
    file = archive.file_of(item)
    return bool(file and file.id not in carried and not file.home)


def _portable(source: Archive, exported: Exported, files: list[File]) -> Iterator[Item]:
    """Yields the items to export, and collects their files in `files`."""
    for item in source.items():
        if (file := archive.file_of(item)) and file.sha256:
            files.append(file)
        if (installation := archive.installation_of(item)) and installation.sealed_credentials:
            exported.tokens_left += [] if installation.ended_by else [installation.key]
        if (connection := archive.connection_of(item)) and not connection.ended_at:
            exported.connections_left.add(connection.server)
        if portable := archive.portable(item, time.time()):
            exported.records += 1
            exported.due += archive.is_due(portable) and not archive.schedule_of(portable)
            yield portable


def _pieces(blobs: Blobs, files: list[File], exported: Exported) -> Iterator[Piece]:
    for file in files:
        try:
            with storage.checked_copy(blobs, file) as content:
                yield from (Piece(file.id, chunk) for chunk in iter(partial(content.read, CHUNK_BYTES), b""))
        except (KeyError, storage.Damaged):
            exported.files_gone += not file.home
        else:
            exported.files += 1
            yield Piece(file.id, b"")
