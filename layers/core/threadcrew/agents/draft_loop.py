"""The loop that the planner, scheduler, builder and designer share: ask for a draft, validate it, and retry once."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Generic

from threadcrew.agents.models.request import Output, Reply
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.attempt_results import AskBack, Decision, Result
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS


class DraftLoop(Generic[Output]):
    def __init__(self, form: type[Output], faults: Mapping[str, str], quoted_chars: int) -> None:
        """`faults` adds to the common texts that tell a model what was wrong, by the key of the fault's phrase."""
        self._form, self._faults, self._quoted_chars = form, TEXTS["faults"] | faults, quoted_chars
        self.sent_back = ""
        """The rejected draft and its fault, for the next prompt. Empty until a draft is rejected."""
        self.draft: Output | None = None
        """The last reply, if it had the required form."""

    async def run(
        self, ask: Callable[[], Awaitable[Reply]], decide: Callable[[Output], Decision | Phrase | None]
    ) -> Result | Phrase:
        """Return the result, or the second fault. `decide` gives a decision, a fault, or None for a free retry."""
        while True:
            reply, self.draft = await ask(), None
            if reply.failure:
                return reply.as_result()
            parsed = reply.parsed(self._form)
            self.draft = None if isinstance(parsed, Phrase) else parsed
            outcome = parsed if isinstance(parsed, Phrase) else decide(parsed)
            if isinstance(outcome, Phrase):
                if self.sent_back:
                    return outcome
                quoted = (reply.arguments or reply.text)[: self._quoted_chars]
                fault = self._faults[outcome.key].format_map(outcome.values)
                self.sent_back = fenced("sent_back", f"{quoted}\n\n{fault}")
            elif outcome is not None:
                return Result(decision=outcome)


def ask_author(question: str) -> AskBack:
    return AskBack(phrase("question.planner", question=question), question)


def answered_questions(exchange: Iterable[tuple[str, str]]) -> str:
    """The model's earlier questions with the author's answers, fenced for a prompt."""
    lines = "\n".join(TEXTS["planner"]["exchange"].format(question=q, answer=a) for q, a in exchange)
    return lines and fenced("questions", lines)
