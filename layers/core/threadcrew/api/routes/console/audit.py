from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.api.fields import Limit, Next
from threadcrew.api.routes.console.fields import AuditEvent, Cursor, PersonFilter, TextFilter, TimeFilter
from threadcrew.console import audit, names
from threadcrew.store.reader import END_OF_TIME

router = APIGatewayHttpRouter()


class AuditEvents(BaseModel):
    events: list[AuditEvent] = Field(description="A page may be short, even empty, and still have a next.")
    next: Next


@router.get("/audit", summary="Owners: the audit events that match, newest first")
def search_audit(
    task: TextFilter = None,
    person: PersonFilter = None,
    bot: TextFilter = None,
    event: Annotated[str | None, Query(max_length=200, description="An event's name, or part of it.")] = None,
    since: TimeFilter = 0,
    until: TimeFilter = END_OF_TIME,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> AuditEvents:
    call = require_owner()
    wanted = audit.Filter(task, names.meant(call.store, person), bot, event, since, until)
    page = audit.search(call.store, wanted, cursor, limit)
    return AuditEvents(events=list(map(AuditEvent.of, page.items)), next=page.next)
