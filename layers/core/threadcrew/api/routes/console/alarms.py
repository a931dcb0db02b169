from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import Time, from_record
from threadcrew.domain.alarms import Name

router = APIGatewayHttpRouter()


class Alarm(BaseModel):
    name: Name
    rang_at: Time
    ended_at: Time | None = Field(description="Null while it is on.")


class Alarms(BaseModel):
    alarms: list[Alarm]


@router.get("/alarms", summary="Owners: the alarms that are on, or have ended within a day")
def list_alarms() -> Alarms:
    call = require_owner()
    shown = call.store.alarms.shown(call.deployment.clock())
    return Alarms(alarms=[from_record(Alarm, each, ended_at=None if each.is_on else each.ended_at) for each in shown])
