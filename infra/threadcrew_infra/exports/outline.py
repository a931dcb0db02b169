"""Reads an export once for the facts that an import needs, without keeping most of its records in memory."""

from dataclasses import dataclass, field
from pathlib import Path

from threadcrew.domain.task.task import Task
from threadcrew.store import archive
from threadcrew.store.archive import Item
from threadcrew_infra.exports import export_file
from threadcrew_infra.exports.held_back import is_held_back

_NEEDS_CARE = archive.schedule_of, archive.trigger_of, archive.installation_of, archive.bot_version_of, is_held_back


@dataclass
class Outline:
    task_ids: set[str] = field(default_factory=set)
    under_way: list[Task] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    """The schedules, triggers, installations and bots' versions, and all that is held back."""


def outline_of(path: Path) -> Outline:
    outline = Outline()
    for item in export_file.items(path):
        if task := archive.task_of(item):
            outline.task_ids.add(task.id)
            outline.under_way += [task] if task.is_under_way else []
        elif any(is_one(item) for is_one in _NEEDS_CARE):
            outline.items.append(item)
    return outline
