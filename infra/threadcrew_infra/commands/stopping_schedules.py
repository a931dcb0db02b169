"""Names the schedules that stop when a command deletes their bots."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from threadcrew.domain.catalog import Card
from threadcrew_infra.commands import printing

if TYPE_CHECKING:
    from threadcrew.store import Store


def warn(store: "Store", deleted: Collection[Card]) -> None:
    from threadcrew.delivery.wording import say_plainly
    from threadcrew.domain.showing_timetables import when

    for schedule in store.all_schedules() if deleted else ():
        if card := next(filter(schedule.needs, deleted), None):
            which = f"{schedule.id} by {printing.plain(schedule.author.name)}, {say_plainly(when(schedule.timetable))}"
            print(f"Without {card.name}, this schedule stops: {which}.", flush=True)
