"""Slack, through its Events API and Web API.

Long lists are read only so far:

- A channel's members, when looking for a schedule's author: 100 pages of 1,000. Past that, the run is refused.
- A thread's history: 10 pages of 1,000. Past that, the bot has only what is stored.
- A search for a post or a room that is in doubt: 25 pages, of 200 messages or 999 channels. Past that, the post or room
  is made again.
"""

from threadcrew.domain.files.file import MB
from threadcrew.platforms.contract import Platform

MANIFEST = Platform(
    "Slack",
    webhooks=("/slack/events", "/slack/actions"),
    oauth_path="/slack/oauth",
    threads_are_replies=True,
    person_ids="[UW][A-Z0-9]+",
    typed_person_ids="[UW][A-Z0-9]{1,30}",
    typed_room_ids="[CDG][A-Z0-9]{2,30}",
    direct_rooms="D[A-Z0-9]+",
    example_person_id="U012AB3CD",
    largest_upload=50 * MB,  # Slack takes more, but a post has to be sent within seconds
    has_history=True,
    message_links=(
        r"https://(?:[\w-]+\.){0,3}slack\.com/archives/(?P<room>[A-Z0-9]{1,40})"
        r"/p(?P<seconds>[0-9]{1,12})(?P<serial>[0-9]{6})(?:\?[\w=&.]{0,200}\w)?"
    ),
    stream_every_s=2,
    typing_lasts_s=90,
    quoting="mention",
    app_ids="[BAUW][A-Z0-9]{1,30}",  # its bot's, its own or its bot user's
    example_room_id="C012AB3CD",
    example_app_id="B012AB3CD",
    emoji=r"[\w'+-]{1,100}",
    example_emoji="mag",
)
