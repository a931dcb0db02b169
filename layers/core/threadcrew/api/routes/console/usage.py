from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.routes.console.fields import Cost
from threadcrew.console import usage
from threadcrew.domain import caps
from threadcrew.domain.usage import month_of

Month = Annotated[str | None, Query(pattern=r"^2[0-9]{3}-(0[1-9]|1[0-2])$", description="Default: this one, in UTC.")]

router = APIGatewayHttpRouter()


class BotsCost(Cost):
    bot: str


class PersonsCost(Cost):
    person: str = Field(description='As "platform:id".')


class MonthsCost(Cost):
    month: str


class Usage(BaseModel):
    month: str
    cap_dollars: float
    by_bot: list[BotsCost]
    by_person: list[PersonsCost]
    by_month: list[MonthsCost] = Field(description="The twelve months up to `month`, except those without usage.")


@router.get("/usage", summary="Owners: a month's tokens and dollars by bot and by person, and a year's totals")
def show_usage(month: Month = None) -> Usage:
    call = require_owner()
    month = month or month_of(call.deployment.clock())
    totals = usage.totals(call.store, month)
    return Usage(
        month=month,
        cap_dollars=caps.monthly(call.store.settings().limits).dollars,
        by_bot=[BotsCost.of(spend, bot=name) for name, spend in totals.by_bot.items()],
        by_person=[PersonsCost.of(spend, person=name) for name, spend in totals.by_person.items()],
        by_month=[MonthsCost.of(spend, month=name) for name, spend in totals.by_month.items()],
    )
