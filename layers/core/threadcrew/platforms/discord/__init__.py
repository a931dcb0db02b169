"""Discord, through signed interactions, what our listener passes on from its Gateway, and its HTTP API."""

from threadcrew.domain.files.file import MB
from threadcrew.platforms.contract import Platform

MANIFEST = Platform(
    "Discord",
    webhooks=("/discord/interactions", "/discord/events"),
    replies_in="application/json",
    task_rooms_are_threads=True,
    reaches_strangers=True,
    has_private_threads=True,
    direct_chat_prefix="@",
    person_ids="[1-9][0-9]{16,19}",
    typed_person_ids="[1-9][0-9]{0,19}",
    typed_room_ids="[1-9][0-9]{0,19}",
    example_person_id="1234",
    largest_upload=10 * MB,
    has_history=True,
    message_links=(
        r"https://(?:\w{1,10}\.)?discord(?:app)?\.com/channels/(?P<guild>[0-9]{1,20}|@me)"
        r"/(?P<channel>[0-9]{1,20})(?:/(?P<id>[0-9]{1,20}))?"
    ),
    hears_everything=False,
    steers_in_threads=True,
    stream_every_s=2,
    typing_lasts_s=8,
    quoting="ask",
    app_ids="[1-9][0-9]{16,19}",  # its bot user's or its webhook's
    example_app_id="123456789012345678",
    emoji=r"[A-Za-z0-9_]{2,32}|[#*0-9]?[^\x00-\x7f]{1,12}",  # the name of a server's own, or the emoji itself
    example_emoji="🔍",
)
