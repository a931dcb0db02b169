"""Telegram, through its webhook and Bot API."""

from threadcrew.domain.files.file import MB
from threadcrew.platforms.contract import Platform

MANIFEST = Platform(
    "Telegram",
    webhooks=("/telegram/webhook",),
    task_rooms_are_threads=True,
    threads_are_topics=True,
    person_ids="[1-9][0-9]{0,15}",  # at most 52 bits, and so shorter than any of Discord's
    typed_person_ids="[1-9][0-9]{0,19}",
    typed_room_ids="-?[1-9][0-9]{0,19}",
    example_person_id="1234",
    anonymous_prefix="chat-",
    links_single_chats=True,
    has_chat_moves=True,
    reaches_strangers=True,
    largest_download=20 * MB,
    largest_upload=50 * 1000**2,
    message_links=r"https://t\.me/c/(?P<chat>[0-9]{1,16})/(?:(?P<topic>[0-9]{1,16})/)?(?P<id>[0-9]{1,16})",
    steers_in_threads=True,
    splits_within_s=0.45,
    edit_every_s=10,
    stream_every_s=4,
    typing_lasts_s=4,
    press_lasts_s=10,
    has_ephemeral_links=False,
    app_ids="[1-9][0-9]{0,15}",
    example_app_id="1234",
    emoji=(  # Telegram has a fixed list
        "[👍👎❤🔥🥰👏😁🤔🤯😱🤬😢🎉🤩🤮💩🙏👌🕊🤡🥱🥴😍🐳🌚🌭💯🤣⚡🍌🏆💔🤨😐🍓"
        "🍾💋🖕😈😴😭🤓👻👀🎃🙈😇😨🤝✍🤗🫡🎅🎄☃💅🤪🗿🆒💘🙉🦄😘💊🙊😎👾🤷😡]"
        "|❤\u200d🔥|👨\u200d💻|🤷\u200d[♂♀]"
    ),
    example_emoji="✍",
)
