"""The section `triggers`: requests that are made when something happens."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.domain.messages.message import Address, Author, platform_of
from threadcrew.domain.messages.routing import REFERENCE, leading_names
from threadcrew.domain.settings import CONCIERGE, App
from threadcrew.domain.triggers import definitions, posts, rooms
from threadcrew.domain.triggers import trigger as records
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.platforms import PLATFORMS, trigger_support, with_our_room_id
from threadcrew.platforms.trigger_support import EXAMPLE_PERSON, EXAMPLE_ROOM
from threadcrew_infra.config.fields import Mistake, Section, matching
from threadcrew_infra.config.trigger_sources import AwsSection, WebhookSection

RoomName = Annotated[
    str,
    AfterValidator(with_our_room_id),
    matching(rooms.ROOM, f"write a platform, a colon and a room's id, such as {EXAMPLE_ROOM}"),
]
PersonName = Annotated[
    str, matching(r"[a-z]+:[\w-]+", f"write a platform, a colon and a person's id, such as {EXAMPLE_PERSON}")
]


class MessagesSection(Section):
    apps: tuple[str, ...] = Field((), alias="from")
    """The ids of the apps whose [posts](message-triggers.md) are events."""
    matching: str = ""
    """An RE2 pattern of up to 200 characters, which is looked for in a post's first 10,000. Without `from`, it is for
    people's posts, which run as their authors."""
    emoji: str = ""
    """The reaction that asks about a message, as the person who reacted. Slack, Feishu and Teams take its name,
    Telegram the emoji, and Discord the emoji or the name of a server's own."""

    @property
    def source(self) -> records.Messages:
        return records.Messages(self.apps, self.matching, posts.plain_emoji(self.emoji))


class TriggerSection(Section):
    webhook: WebhookSection | None = None
    """Events are posted to `/hooks/NAME`. A trigger has one of `webhook`, `aws` and `messages`."""
    aws: AwsSection | None = None
    """Events come from the stack's own AWS account."""
    messages: MessagesSection | None = None
    """Events are posts in the trigger's room. A room takes 10 such triggers."""
    when: str = ""
    """The JMESPath expression, of up to 1,000 characters, that an event has to meet."""
    key: str = ""
    """The JMESPath expression whose value makes events share a thread. A trigger keeps the threads of 200 keys."""
    room: RoomName
    """Where its tasks post, such as `slack:C012AB3CD`. With several Discord servers, write `discord:SERVER:CHANNEL`."""
    person: PersonName = Field(alias="as")
    """Whose rights and budget it runs with, such as `slack:U012AB3CD`. They have to be in the room."""
    request: str = ""
    """The request, of up to 4,000 characters, after the names of its bots or crew. Without one, the trigger's events
    only end waits."""

    @property
    def secret(self) -> str:
        return self.webhook.secret if self.webhook else ""

    @property
    def app(self) -> str:
        return self.room.partition(":")[0]

    @property
    def room_advice(self) -> str:
        """The advice for a trigger whose room could be in several installations."""
        return f"say which workspace or server has this room, as {self.app}:ID:{self.room.rpartition(':')[2]}"

    def address(self, apps: Mapping[str, App]) -> Address | None:
        chat = self.room.rpartition(":")[2]
        is_installation = PLATFORMS[platform_of(self.app)].links_single_chats
        return rooms.address_of(f"{self.app}:{chat}:{chat}" if is_installation else self.room, apps)

    def trigger(self, name: str, apps: Mapping[str, App]) -> Trigger | None:
        """Returns None if the apps do not say in which installation its room is."""
        section, person = self.webhook or self.aws or self.messages, self.person.partition(":")[2]
        assert section
        if (address := self.address(apps)) is None:
            return None
        return Trigger(name, section.source, address, Author(person, person), self.request, self.when, self.key)

    def as_written(self, name: str) -> Trigger:
        """The trigger before any platform has been asked. Its installation's id is empty unless `room` has it."""
        trigger = self.trigger(name, {self.app: App("", installations=("",))})
        assert trigger
        return trigger

    @model_validator(mode="after")
    def _has_one_source_and_one_platform(self) -> Self:
        if sum(each is not None for each in (self.webhook, self.aws, self.messages)) != 1:
            raise Mistake("a trigger has one source. Write one of webhook, aws and messages")
        if self.person.partition(":")[0] != (platform := re.split("[@:]", self.room)[0]):
            raise Mistake(f"the room is on {platform}. Write the person's id there, as {platform}:ID", "as")
        return self


def check(triggers: Mapping[str, TriggerSection], apps: Mapping[str, App], bots_and_crews: Collection[str]) -> None:
    apps = {**apps, **{name: each.own_app for name, each in PLATFORMS.items() if each.own_app}}
    earlier: list[Trigger] = []
    for name, section in triggers.items():
        for key, why in _objections(section, apps, [*bots_and_crews, CONCIERGE]):
            raise Mistake(why, "triggers", name, *key.split("."))
        trigger = section.trigger(name, apps) or section.as_written(name)
        if fault := definitions.fault(trigger) or definitions.fault_among(trigger, earlier):
            path = () if fault.field == "name" else fault.field.split(".")  # its name is its own key
            raise Mistake(say_plainly(fault.why), "triggers", name, *path)
        earlier.append(trigger)


def _objections(trigger: TriggerSection, apps: Mapping[str, App], names: list[str]) -> Iterator[tuple[str, str]]:
    """Yields each key that does not fit the other sections, and why. Take only the first: later checks rely on it."""
    if trigger.app not in apps:
        yield "room", f"{trigger.app} is not connected. Add its section, or use one of: {', '.join(apps)}"
    if len(apps[trigger.app].installations) > 1 and trigger.address(apps) is None:
        yield "room", trigger.room_advice
    platform = PLATFORMS[platform_of(trigger.app)]
    if platform.typed_person_ids and not re.fullmatch(platform.typed_person_ids, trigger.person.partition(":")[2]):
        yield "as", f"write the person's id, such as {platform_of(trigger.app)}:{platform.example_person_id}"
    if trigger.messages and (fault := trigger_support.fault(trigger.messages.source, platform)):
        yield f"messages.{fault.key}" if fault.key else "messages", fault.why
    for bot in leading_names(trigger.request)[0]:
        if bot not in names and not re.fullmatch(REFERENCE, bot):
            closest = ", ".join(get_close_matches(bot, names, 5, 0))
            yield "request", f"there is no bot or crew named {bot!r}. Add it under bots, or use one of: {closest}"
