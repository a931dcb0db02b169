"""A Telegram group gets a new id when it is upgraded. A configuration may use either, and records use the original."""

from dataclasses import replace

from threadcrew import platforms
from threadcrew.domain.messages.message import platform_of
from threadcrew.platforms.http import USUAL_S
from threadcrew.store import Store
from threadcrew.tasks import chat_moves
from threadcrew_infra.config.storage import Applied
from threadcrew_infra.problem import Problem


def with_original_chat_ids(wanted: Applied, store: Store) -> Applied:
    """Returns the configuration with each moved chat's original id. Of two caps for one chat, the lower holds."""
    settings = wanted.settings
    moved = [(platform_of(app), *ids) for app in settings.apps for ids in _original_ids(wanted, app, store).items()]
    if not moved:
        return wanted
    renamed = {new: old for _, new, old in moved}
    keys = {f"{platform}:{new}": f"{platform}:{old}" for platform, new, old in moved}

    def first(ids: tuple[str, ...], by: dict[str, str] = renamed) -> tuple[str, ...]:
        return tuple(dict.fromkeys(by.get(id_, id_) for id_ in ids))

    highest_first = sorted(settings.limits.room_monthly_dollars.items(), key=lambda cap: -cap[1])
    caps = {renamed.get(room, room): most for room, most in highest_first}
    return replace(
        wanted,
        settings=settings.replace(
            apps={key: app.replace(installations=first(app.installations)) for key, app in settings.apps.items()},
            limits=replace(settings.limits, room_monthly_dollars=caps),
            builds=settings.builds.replace(rooms=settings.builds.rooms and first(settings.builds.rooms)),
        ),
        bots={
            name: (bot, card.replace(rooms=card.rooms and first(card.rooms)))
            for name, (bot, card) in wanted.bots.items()
        },
        hosts={name: host._replace(offered=first(host.offered, keys)) for name, host in wanted.hosts.items()},
    )


def _original_ids(wanted: Applied, app_key: str, store: Store) -> dict[str, str]:
    """Maps new ids to original ones. An unknown id is looked up, since a stack that was off has missed the move."""
    settings, platform = wanted.settings, platform_of(app_key)
    app = settings.apps[app_key]
    if (moves := platforms.chat_moves(platform, app, wanted.credentials[app_key])) is None:
        return {}
    rooms = (room for _, card in wanted.bots.values() for room in card.rooms or ())
    named = {*app.installations, *rooms, *(settings.builds.rooms or ()), *settings.limits.room_monthly_dollars}
    known = {chat: store.installations.get(f"{platform}:{chat}") for chat in named if moves.can_be_new(chat)}
    original_ids = {chat: each.id for chat, each in known.items() if each and each.id != chat}
    if unknown := sorted(chat for chat, each in known.items() if each is None and not moves.can_move(chat)):
        found = chat_moves.unannounced(
            moves, (each for each in store.installations.all() if each.app == app_key), USUAL_S
        )
        if not found.is_complete:
            title = platforms.PLATFORMS[platform].title
            raise Problem(f"{title} did not say whether {unknown[0]} is a linked group with a new id. Try again.")
        original_ids |= {move.new: move.old for move in found.moves}
    return original_ids
