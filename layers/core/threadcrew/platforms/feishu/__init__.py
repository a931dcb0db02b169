"""Feishu and Lark, as a custom app: through encrypted events and the Open API."""

from threadcrew.platforms.contract import Platform

TOKEN_PATH = "/open-apis/auth/v3/tenant_access_token/internal"

MANIFEST = Platform(
    "Feishu",
    webhooks=("/feishu/events",),
    replies_in="application/json",
    person_ids="ou_[0-9a-z]{1,64}",
    typed_person_ids="ou_[0-9a-z]{1,64}",
    typed_room_ids="oc_[0-9a-z]{1,64}",
    example_person_id="ou_7d8a6e6df7621556ce0d21922b676706",
    example_room_id="oc_5ad11d72b830411d72b836c20f1e0a9b",
    direct_chat_prefix="@",
    closes_rooms_by="leaving",
    threads_are_replies=True,
    keeps_notes=True,
    has_history=True,
    reports_edits=False,
    quoting="mention",
    app_ids="(cli|ou)_[0-9a-z]{1,64}",  # an app id, or its bot's open id
    example_app_id="cli_a61e4f821889900c",
    emoji="[A-Za-z0-9_]{1,40}",
    example_emoji="THINKING",
    largest_upload=30 * 1000**2,
    stream_every_s=2,
)
