"""Asks a configured model by name, and recovers at once where it can: by a retry, the fallback, or fresh settings.

Longer backoff happens between attempts, in `domain/task/outages.py`.
"""

from collections.abc import Awaitable, Callable, Iterator

from threadcrew.agents.display import Display
from threadcrew.agents.models.request import Asker, Cause, ModelFailure, Prompt, Reply
from threadcrew.agents.models.session import ModelSession, known_to_open_think
from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import kind_of
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Model
from threadcrew.domain.task.attempt_results import Misconfiguration, Outage

Sleep = Callable[[float], Awaitable[None]]

_QUICK_RETRY_S = 0.25
_LONGEST_WAIT_HERE_S = 1
_FAILED_QUICKLY_S = 10
_SETTING_TO_FIX = {
    Cause.BAD_KEY: "mend.key",
    Cause.UNKNOWN_MODEL: "mend.name",
    Cause.WRONG_API: "mend.api",
    Cause.NO_STREAM: "mend.streaming",
}


def session_with(
    deployment: Deployment, models: Asker, name: str, display: Display | None = None
) -> ModelSession | Phrase:
    """Return a session with the named model, or the reason why there is none."""
    if (model := deployment.settings.models.get(name)) is None:
        return phrase("reason.model_gone", model=name)
    if (key := deployment.secret_store.model_key(name, model)) is None:
        return phrase("reason.model_changing", model=name)
    opens_think = known_to_open_think(model, deployment.opens_think)
    return ModelSession(models, name, model, key, opens_think, display.listening(key.secrets) if display else None)


class Failover:
    """Sends all of one attempt's requests."""

    def __init__(
        self, deployment: Deployment, models: Asker, display: Display, sleep: Sleep, *, is_in_outage: bool
    ) -> None:
        self._deployment, self._models, self._display, self._sleep = deployment, models, display, sleep
        self._is_in_outage = is_in_outage
        self._last_answered_by: dict[str, str] = {}
        """The model that last answered for each name. Later turns start there, to skip a failing model."""

    async def ask(self, prompt: Prompt, name: str) -> Reply:
        began = self._deployment.clock()
        reply = await self._ask_in_turn(prompt, name)
        if reply.failure and self._deserves_a_quick_retry(reply.failure, began):
            await self._sleep(max(reply.failure.retry_after_s, _QUICK_RETRY_S))
            reply = await self._ask_in_turn(prompt, name)
        failure = reply.failure
        self._is_in_outage = failure is not None and failure.cause is Cause.UNAVAILABLE
        if failure and self._is_in_outage:
            return Reply(failure=failure._replace(outage=Outage(began, failure.retry_after_s)))
        return reply

    def _deserves_a_quick_retry(self, failure: ModelFailure, began: float) -> bool:
        is_quick = self._deployment.clock() - began < _FAILED_QUICKLY_S
        may_retry_now = failure.cause is Cause.UNAVAILABLE and failure.retry_after_s <= _LONGEST_WAIT_HERE_S
        return may_retry_now and is_quick and not self._is_in_outage

    async def _ask_in_turn(self, prompt: Prompt, name: str) -> Reply:
        """Ask the model, and then its fallbacks. If all fail, return the failure that may end soonest."""
        preferred, failures = self._last_answered_by.pop(name, None), {}
        for each in dict.fromkeys([preferred or name, name, *self._fallbacks(prompt, name)]):
            reply = await self._ask_model(prompt, each)
            if reply.failure is None:
                self._last_answered_by[name] = each
                return reply
            if each == name and reply.failure.cause not in (Cause.UNAVAILABLE, Cause.UNPAID):
                return reply
            failures[each] = reply.failure
        passing = (failure for failure in failures.values() if failure.cause is Cause.UNAVAILABLE)
        return Reply(failure=min(passing, key=lambda failure: failure.retry_after_s, default=failures[name]))

    def _fallbacks(self, prompt: Prompt, name: str) -> Iterator[str]:
        """Yield the model's chain of fallbacks, without repeats or those that cannot read the prompt's files."""
        settings, kinds = self._deployment.settings, {kind_of(file.media_type) for file, _ in prompt.media}
        seen = [settings.model_name(name)]
        while (model := settings.models.get(seen[-1])) and model.fallback and model.fallback not in seen:
            seen.append(model.fallback)
            if kinds.issubset(settings.models[model.fallback].reads):
                yield model.fallback

    async def _ask_model(self, prompt: Prompt, name: str) -> Reply:
        """Ask one model. If its key or name is refused, retry with fresh settings, which may have been fixed."""
        reply = await self._ask_once(prompt, name)
        if not (reply.failure and reply.failure.cause in _SETTING_TO_FIX):
            return reply
        # Read before the settings, so that an `apply` between the two reads counts as a later change.
        tried = Misconfiguration(self._deployment.store.models_changed_at())
        self._deployment.refresh()
        reply = await self._ask_once(prompt, name)
        if not (reply.failure and reply.failure.cause in _SETTING_TO_FIX):
            return reply
        name = self._deployment.settings.model_name(name)
        what = _setting_to_fix(self._deployment.settings.models.get(name), reply.failure.cause)
        reason = phrase("reason.model_misconfigured", model=name, what=what, reason=reply.failure.reason)
        return Reply(failure=reply.failure._replace(reason=reason, misconfiguration=tried))

    async def _ask_once(self, prompt: Prompt, name: str) -> Reply:
        name = self._deployment.settings.model_name(name)
        session = session_with(self._deployment, self._models, name, self._display)
        if isinstance(session, Phrase):
            return Reply(failure=ModelFailure(session, Cause.UNKNOWN_MODEL))
        was_unknown = session.opens_think is None
        reply = await session.ask(prompt)
        if was_unknown and session.opens_think:
            self._deployment.seen_to_open_think.add(session.model)
        if reply.failure and reply.failure.cause is Cause.UNPAID:
            reason = phrase("reason.model_unpaid", model=name, reason=reply.failure.reason)
            return Reply(failure=reply.failure._replace(reason=reason))
        return reply


def _setting_to_fix(model: Model | None, cause: Cause) -> Phrase:
    is_at_aws = model and model.provider == "bedrock" and cause is not Cause.NO_STREAM
    return phrase("mend.aws" if is_at_aws else _SETTING_TO_FIX[cause])
