"""A plan that is kept under a name, and runs when a request names it."""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.people import access
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.record import Record
from threadcrew.domain.task.plans import Plan

MAX_STEPS = 200
MAX_TEXT_CHARS = 10_000
"""The longest goal, bounds or duty that a person may write."""
ID_PREFIX = "crew:"
"""No bot's id begins like this."""


class Saving(Record, frozen=True):
    """Who saved a crew that is not in the configuration, and where."""

    serial: str
    """The id of the task that first saved it."""
    author: Author
    audience: Audience
    """Who could read the plan's conversation. The crew reaches no wider audience."""
    at: float
    sources: tuple[str, ...] = ()
    """The ids of the tasks whose requests the plan was drafted from."""


class Crew(Record, frozen=True):
    name: str
    plan: Plan
    saving: Saving | None = None
    """None for a crew of the configuration, which is in every room."""
    version: int = 0

    @property
    def id(self) -> str:
        """A later crew of the same name has another id."""
        return f"{ID_PREFIX}{self.name}-{self.saving.serial}" if self.saving else ID_PREFIX + self.name

    @property
    def plan_to_run(self) -> Plan:
        return self.plan.replace(saved_as=self.name)

    def obeys(self, person: Author) -> bool:
        return access.is_master(person, self.saving.author.id if self.saving else None)


def hides(bot: str, crew: str) -> bool:
    """Whether a request for the crew would go to the bot. Chinese has no spaces, so there a name's start is enough."""
    return crew == bot or (crew.startswith(bot) and "\u3400" <= crew[0] <= "\u9fff")
