"""Names the schedules that stop when a command deletes their bots or crews."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.crews.crew import Crew
from threadcrew_infra.commands import listings

if TYPE_CHECKING:
    from threadcrew.store import Store


def warn(store: "Store", deleted: Collection[Card | Crew]) -> None:
    from threadcrew.delivery.phrasebook import say_plainly
    from threadcrew.domain.schedules.timetable_text import when

    for schedule in store.schedules.all() if deleted else ():
        if card := next(filter(schedule.needs, deleted), None):
            which = f"{schedule.id} by {listings.plain(schedule.author.name)}, {say_plainly(when(schedule.timetable))}"
            print(f"Without {card.name}, this schedule stops: {which}.", flush=True)
