"""Slack, through its Events API and Web API."""

from threadcrew.domain.files.file import MB
from threadcrew.platforms.contract import Platform

MANIFEST = Platform(
    "Slack",
    webhooks=("/slack/events", "/slack/actions"),
    oauth_path="/slack/oauth",
    threads_are_replies=True,
    person_ids="[UW][A-Z0-9]+",
    typed_person_ids="[UW][A-Z0-9]{1,30}",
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
)
