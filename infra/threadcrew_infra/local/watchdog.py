"""Ends a stack when one of its threads dies, so that it does not seem to be serving."""

import signal
import threading

from threadcrew.log import cause_of, log
from threadcrew_infra.problem import Problem


def end_when_a_thread_dies() -> None:
    """Makes a thread's death raise `Problem` in the main thread, even while that is blocked."""
    deaths: list[str] = []

    def report(death: threading.ExceptHookArgs) -> None:
        name, error = death.thread.name if death.thread else "unknown", death.exc_value or death.exc_type()
        log.error("thread died", part=name, exc_info=error)
        deaths.append(str(error) if isinstance(error, Problem) else f"Its {name} thread has died ({cause_of(error)}).")
        if len(deaths) == 1:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    def end(*_: object) -> None:
        if deaths:
            raise Problem(f"The stack has stopped. {deaths[0]} Start it again.")

    signal.signal(signal.SIGUSR1, end)
    threading.excepthook = report
