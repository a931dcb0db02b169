import re

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.platforms import EXTERNAL
from threadcrew.platforms.contract import Platform

router = APIGatewayHttpRouter()


class ChatPlatform(BaseModel):
    name: str = Field(description="As in an identity, or in a room's key.")
    title: str
    person_ids: str = Field(description="A regular expression that fits a person's whole id.")
    room_ids: str = Field(description="A regular expression that fits a room's whole id. It may be empty.")


class ChatPlatforms(BaseModel):
    platforms: list[ChatPlatform]


@router.get("/platforms", summary="The chat platforms that this release supports, whether configured or not")
def list_platforms() -> ChatPlatforms:
    return ChatPlatforms(platforms=[_shown(name, each) for name, each in EXTERNAL.items()])


def _shown(name: str, platform: Platform) -> ChatPlatform:
    person_ids = f"(?:{re.escape(platform.anonymous_prefix)})?(?:{platform.typed_person_ids})"
    room_ids = "|".join(filter(None, (platform.typed_room_ids, platform.pasted_room_ids)))
    return ChatPlatform(name=name, title=platform.title, person_ids=person_ids, room_ids=room_ids)
