"""Microsoft Teams, through the Bot Connector's webhook and API. Nothing here needs Microsoft Graph."""

from threadcrew.domain.files.file import MB
from threadcrew.platforms.contract import Platform

GUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
HOSTS = PUBLIC_HOST, GOVERNMENT_HOST = "smba.trafficmanager.net", "smba.infra.gcc.teams.microsoft.com"
"""The Bot Connector's hosts."""
ADAPTIVE_CARD = "application/vnd.microsoft.card.adaptive"

MANIFEST = Platform(
    "Microsoft Teams",
    webhooks=("/teams/messages",),
    replies_in="application/json",
    person_ids=GUID,  # the object id in Entra
    typed_person_ids=GUID,
    typed_room_ids=r"[A-Za-z0-9_-]{1,87}@thread\.(?:tacv2|skype|v2)",
    pasted_room_ids=(
        r"(?:https://teams\.(?:microsoft\.com|cloud\.microsoft)/l/(?:channel|chat|team)/)?"
        r"19(?::|%3[Aa])([A-Za-z0-9_-]{1,87}(?:@|%40)thread\.(?:tacv2|skype|v2))(?:[/?].*)?"
    ),
    example_person_id="6e0b7c1a-52d4-4f3e-9a81-0c5d2b7e4f19",
    anonymous_prefix="anonymous-",
    direct_chat_prefix="@",
    task_rooms_are_threads=True,
    closes_rooms_by="nothing",
    threads_are_replies=True,
    reaches_strangers=True,
    keeps_notes=True,
    largest_upload=25 * MB,
    uploads_on_consent=True,
    message_links=(
        r"https://teams\.(?:microsoft\.com|cloud\.microsoft)/l/message/[A-Za-z0-9_%:@.-]{1,400}/[0-9]{1,20}"
        r"(?:\?[A-Za-z0-9_%&=.+~-]{0,2000}[A-Za-z0-9=])?"
    ),
    steers_in_threads=True,
    extra_wait_s=6,  # Teams waits for 15 seconds, and may not send again what has failed
    edit_every_s=10,  # a channel takes 1,800 posts and edits an hour
    stream_every_s=4,
    typing_lasts_s=4,
    quoting="mention",
    has_ephemeral_links=False,
    emoji="[a-z0-9_]{1,80}",  # Teams' id for the reaction
    example_emoji="like",
)
