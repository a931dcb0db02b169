"""The export file: gzipped JSON lines, a header and then one item of the table on each."""

import gzip
import os
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.bots import Bot, Edition
from threadcrew.domain.catalog import Card
from threadcrew.store import Store, archive
from threadcrew.store.archive import Archive, Item
from threadcrew.store.table import FORMAT
from threadcrew.tasks import editions
from threadcrew.tasks.committing import commit
from threadcrew.tasks.transaction import Transaction
from threadcrew_infra.problem import Problem

_HEADER = {"threadcrew_export": FORMAT}
_LONGEST_LINE = 64_000_000


@dataclass
class Exported:
    records: int = 0
    due: int = 0
    files_left: int = 0
    versions: int = 0
    """Of delivered software. They move without their files."""
    tokens_left: list[str] = field(default_factory=list)
    """The installations that have one of their own."""


def export(source: Archive, path: Path) -> Exported:
    """The file appears whole or not at all, readable by this user alone."""
    exported = Exported()
    if path.exists():
        raise Problem(f"{path} exists. Name another file.")
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}") as draft:
            with gzip.open(draft, "wb") as lines:
                lines.write(msgspec.json.encode(_HEADER) + b"\n")
                lines.writelines(msgspec.json.encode(item) + b"\n" for item in _portable(source, exported))
            draft.flush()
            os.link(draft.name, path)
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}. Nothing was written.") from None
    return exported


def import_into(target: Archive, store: Store, path: Path, *, merge: bool) -> Counter[bool]:
    """Counts the records that were added (True), and those that the target had. Running it again adds the rest."""
    tasks = {archive.task_of(item) for item in _items(path)}  # this reads all of the file before anything is written
    if not merge and any(task.id not in tasks for task in chain(store.unfinished_tasks(), store.finished_tasks())):
        raise Problem(
            "This stack has tasks of its own. With --merge it keeps its own record wherever both have one, "
            "such as for a month's usage or the terminal's room."
        )
    counts, cards = Counter[bool](), {card.name: card for card in store.cards()}
    with ThreadPoolExecutor(8) as threads:
        for is_due in (False, True):  # the sweeper must not find a task before its envelope is there
            items = (item for item in _items(path) if archive.is_due(item) is is_due and not _is_foreign(item, cards))
            while some := list(islice(items, 200)):
                counts.update(threads.map(target.add, some))
    return counts


def carry_over_versions(deployment: Deployment, path: Path) -> None:
    """The stack has its configured bots already. What has become of one since, in a chat or the console, follows it."""
    histories = defaultdict[str, list[Edition]](list)
    for edition in sorted(filter(None, map(archive.edition_of, _items(path))), key=lambda each: -each.number):
        histories[edition.card.id].append(edition)

    def carry_over(history: list[Edition], transaction: Transaction) -> None:
        latest, name = history[0], history[0].card.name
        card = transaction.store.cards_named([name]).get(name)
        ours = transaction.store.editions.get(card.id, card.version) if card and card.id == latest.card.id else None
        if ours and not ours.by and _gist(next((each for each in history if not each.by), ours)) == _gist(ours):
            editions.publish(transaction, latest.but(card=latest.card.but(version=ours.number)))

    for history in (history for history in histories.values() if history[0].by):
        commit(deployment, partial(carry_over, history))


def strangers(deployment: Deployment, path: Path) -> list[str]:
    """The file's installations that the stack cannot serve, because it has another app or none."""
    installations = filter(None, map(archive.installation_of, _items(path)))
    return sorted(
        each.key for each in installations if not (each.ended_by or each.belongs_to(deployment.app(each.app)))
    )


def _is_foreign(item: Item, cards: dict[str, Card]) -> bool:
    """Of a bot that the stack has: a copy of another card, or a version that its own has yet to reach."""
    if copy := archive.copied_card(item):
        return cards.get(copy.name, copy) != copy
    edition = archive.edition_of(item)
    ours = cards.get(edition.card.name) if edition else None
    return bool(edition and ours and ours.id == edition.card.id and edition.number > ours.version)


def _gist(edition: Edition) -> tuple[Bot, Card]:
    return edition.bot.but(changed_at=0), edition.card.but(version=0)


def _portable(source: Archive, exported: Exported) -> Iterator[Item]:
    for item in source.items():
        exported.files_left += archive.is_file(item)
        exported.versions += archive.is_version(item)
        if (installation := archive.installation_of(item)) and installation.sealed_credentials:
            exported.tokens_left += [] if installation.ended_by else [installation.key]
        if portable := archive.portable(item, time.time()):
            exported.records += 1
            exported.due += archive.is_due(portable)
            yield portable


def _items(path: Path) -> Iterator[Item]:
    try:
        with gzip.open(path) as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
            if msgspec.json.decode(next(lines, b""), type=dict[str, int])["threadcrew_export"] > FORMAT:
                raise Problem(f"{path}: a later release of Threadcrew wrote it. Upgrade the command and the stack.")
            for line in lines:
                if len(line) >= _LONGEST_LINE:
                    raise Problem(f"{path}: a record in it is larger than {_LONGEST_LINE:,} bytes.")
                msgspec.convert(archive.key_of(item := msgspec.json.decode(line, type=Item)), tuple[str, str])
                yield item
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, KeyError, RecursionError):
        raise Problem(f"{path}: this is not a whole file from `threadcrew export`. Export it again.") from None
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}.") from None
