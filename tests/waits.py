"""Has the scripted model, or a fake host's agent, wait."""

from datetime import UTC, datetime

from tests.fakes.models import Use
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.wire.messages import AskToWait

HOUR, DAY = 3600, 24 * 3600


def wait(crew, seconds=DAY, **arguments):
    """A call of the tool that waits for an event if it names a trigger, and otherwise of `wait`."""
    until = datetime.fromtimestamp(crew.clock.now + seconds, UTC).isoformat()
    return Use("wait_for_event" if "trigger" in arguments else "wait", **{"until": until} | arguments)


def wait_on_host(host, seconds=DAY, step=None, **arguments):
    """Asks for a wait, and returns the deployment's reply."""
    until = datetime.fromtimestamp(host.crew.clock.now + seconds, UTC).isoformat()
    return host.for_step(AskToWait, WaitRequest(**{"until": until} | arguments), step=step)


def skip(crew, seconds):
    """Lets a long time pass, with a sweep only at its end."""
    crew.clock.now += seconds
    crew.wait(61)


def output(crew, bot="researcher"):
    return crew.model.last(bot).outputs[-1]
