"""The waits of a step on a host. Its attempt ends with one, and the next attempt's request says how that ended."""

from datetime import datetime
from typing import NamedTuple

from threadcrew.agents.context import window
from threadcrew.agents.context.waits import Meanwhile, StepWaits
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.deployment import Deployment
from threadcrew.domain.schedules.time_zones import local_time
from threadcrew.domain.task.hints import HintState
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.waiting import can_wait, waits_of
from threadcrew.domain.task.waits import Awaited, WaitRequest
from threadcrew.prompts.excerpts import ends
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import hints

_WORDS = TEXTS["hosts"]
_CHARS_OF_AN_EARLIER_WAIT = 2_000


class Waited(NamedTuple):
    """What a step is told of its waits."""

    endings: str = ""
    meanwhile: Meanwhile = Meanwhile()


def checked(deployment: Deployment, task: Task, asked: WaitRequest) -> Awaited:
    """Returns the wait that the attempt asks for, or raises `ToolFailure`."""
    if not (task.placement and can_wait(task)):
        raise ToolFailure(_WORDS["cannot_wait"])
    store, request = deployment.store, deployment.store.tasks.request_of(task)
    messages = {hint: hints.message_of(store, task, hint, request) for hint in task.features.hints if hint.is_taken}
    # A hint that an attempt fetches comes with what others wrote before it. One in the request does not.
    fetched = (message.order for hint, message in messages.items() if message and hint.state is HintState.TAKEN)
    after = max(request.order, task.placement.told_until, *fetched, *(each.after for each in waits_of(task)))
    rules = StepWaits(deployment, task, local_time(deployment.clock(), task.author, deployment.settings))
    return rules.checked(asked, f"a{task.attempts}", after, [request, *filter(None, messages.values())])


def so_far(deployment: Deployment, task: Task, now: datetime) -> Waited:
    """Lists all of the step's waits, since an agent may have lost its session during one."""
    if not (waits := waits_of(task)):
        return Waited()
    rules = StepWaits(deployment, task, now)
    *earlier, last = (joined(_asked(each, now), rules.outcome(each)) for each in waits)
    shortened = (ends(each, _CHARS_OF_AN_EARLIER_WAIT) for each in earlier)
    endings = joined(_WORDS["has_waited"], *(fenced("tool_output", each) for each in (*shortened, last)))
    return Waited(endings, rules.meanwhile(waits[-1:], window.DEFAULT_CHARS // 2))


def without_told(task: Task, news: History) -> History:
    """Leaves out the messages that the agent's session had before the step's latest wait."""
    if not (waits := waits_of(task)):
        return news
    told = [each for each in news.lines if each.order and each.order <= waits[-1].after]
    return news.without([each for each in told if each.stored_at <= task.dispatched_at])


def _asked(awaited: Awaited, now: datetime) -> str:
    until = datetime.fromtimestamp(awaited.until, now.tzinfo).isoformat(timespec="minutes")
    person = awaited.person.name if awaited.person else ""
    given = {"until": until, "reply_from": person, "trigger": awaited.trigger, "filter": awaited.filter}
    return "\n".join(f"{name}: {value}" for name, value in (given | {"say": awaited.say}).items() if value)
