"""Gives a stack a configuration without the command's questions and output."""

from threadcrew_infra.config.moved_chats import with_original_chat_ids
from threadcrew_infra.config.storage import stored, wanted, write


def apply(config, urls, deployment, write_secret):
    """`urls` are the addresses of the web chat and the previews."""
    old, new = stored(deployment), with_original_chat_ids(wanted(config), deployment.store)
    write(old, new.at(*urls), deployment, write_secret)
