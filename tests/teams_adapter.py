"""For tests that call Teams' outbound adapter themselves."""

import io

from PIL import Image

from tests.fakes.teams.state import GENERAL, GROUP, PEOPLE, TENANT, room_of
from threadcrew import platforms
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.messages.posts import Answer, Post
from threadcrew.platforms.contract import Home, Upload

CHANNEL, GROUP_CHAT = (Address("teams", TENANT, room_of(conversation)) for conversation in (GENERAL, GROUP))


def direct(name):
    return Address("teams", TENANT, f"@{PEOPLE[name]}")


def outbound_of(crew):
    return platforms.outbound("teams", crew.deployment.app("teams"), crew.deployment.credentials("teams"), _home(crew))


def keep_note(crew, name, value):
    _home(crew).notes("teams").keep([Note(TENANT, name, value)])


def post_in(address, content=None):
    return Post("post", "task", address, "", content or Answer("writer", ()), created_at=0)


def picture(kind, width, height):
    Image.new("RGB", (width, height)).save(content := io.BytesIO(), kind)
    return Upload(f"chart.{kind}", f"image/{kind}", content.tell(), io.BytesIO(content.getvalue()))


def _home(crew):
    return Home(crew.store, None, crew.clock, crew.clock.sleep)
