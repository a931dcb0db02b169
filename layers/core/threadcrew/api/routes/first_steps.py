"""The route that says what a new deployment still lacks."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import require_owner
from threadcrew.domain.text.lists import one_of
from threadcrew.platforms import EXTERNAL

router = APIGatewayHttpRouter()


class FirstSteps(BaseModel):
    has_model: bool = Field(description="Until it has a default model, the demo model answers.")
    has_platform: bool = Field(description=f"Whether {one_of(each.title for each in EXTERNAL.values())} is configured.")


@router.get("/first-steps", summary="Owners: what a new deployment still lacks")
def first_steps() -> FirstSteps:
    settings = require_owner().deployment.settings
    return FirstSteps(has_model=settings.has_default_model, has_platform=bool(settings.apps))
