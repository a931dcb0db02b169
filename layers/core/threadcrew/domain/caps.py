"""Spending caps. Each has two measures: dollars, and the tokens of models without a price."""

from typing import Literal, NamedTuple

from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.usage import Payer, Spend

MONTHLY_DOLLARS = 100
TOKENS_A_DOLLAR = 200_000
"""The default cap on unpriced tokens is what the cap's dollars would buy at $5 a million."""

Subject = Literal["monthly", "person", "bot", "room", "guest"]


class Cap(NamedTuple):
    subject: Subject
    dollars: float
    tokens: int

    def share(self, spend: Spend) -> float:
        """The fraction of the cap that is used, in dollars or in tokens, whichever is greater."""
        return max(spend.dollars / self.dollars, spend.unpriced_tokens / self.tokens)

    def is_met_by_tokens(self, spend: Spend) -> bool:
        return spend.unpriced_tokens / self.tokens > spend.dollars / self.dollars

    def amounts(self, spend: Spend) -> tuple[str | Phrase, ...]:
        """The amounts spent and allowed, formatted for a notice in whichever measure is nearer its cap."""
        if self.is_met_by_tokens(spend):
            return phrase("cap.spent_tokens", count=f"{spend.unpriced_tokens:,}"), _tokens(self.tokens)
        return _dollars(spend.dollars), _dollars(self.dollars)

    def objection(self, spend: Spend, payer: Payer) -> Phrase | None:
        if self.share(spend) < 1:
            return None
        name = "token" if self.subject == "monthly" and self.is_met_by_tokens(spend) else self.subject
        allowed = _dollars(self.dollars) if self.subject == "guest" else self.amounts(spend)[1]
        return phrase(f"reason.{name}_cap", cap=allowed, bot=payer.bot)


def monthly(limits: Limits) -> Cap:
    dollars = limits.monthly_dollars or MONTHLY_DOLLARS
    return Cap("monthly", dollars, limits.monthly_tokens or _tokens_for(dollars))


def caps_of(payer: Payer, limits: Limits) -> list[Cap]:
    whole, share = monthly(limits), limits.person_daily_share
    own: dict[Subject, float | None] = {
        "bot": limits.bot_monthly_dollars.get(payer.bot),
        "room": limits.room_monthly_dollars.get(payer.room),
    }
    daily = Cap("person", whole.dollars * share, max(round(whole.tokens * share), 1))
    return [whole, *(Cap(subject, most, _tokens_for(most)) for subject, most in own.items() if most), daily]


def of_guest(dollars: float) -> Cap:
    return Cap("guest", dollars, _tokens_for(dollars))


def was_raised(reason: Phrase | None, payer: Payer, limits: Limits) -> bool:
    """Whether `reason` names a cap that the configuration no longer sets as it was."""
    if reason is None or not reason.key.endswith("_cap") or reason.key == "reason.guest_cap":
        return False
    subject = reason.key.removeprefix("reason.").removesuffix("_cap").replace("token", "monthly")
    still = (cap for cap in caps_of(payer, limits) if cap.subject == subject)
    return all(reason.values["cap"] not in (_dollars(cap.dollars), _tokens(cap.tokens)) for cap in still)


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}"


def _tokens(count: int) -> Phrase:
    return phrase("cap.tokens", count=f"{count:,}")


def _tokens_for(dollars: float) -> int:
    return round(dollars * TOKENS_A_DOLLAR)
