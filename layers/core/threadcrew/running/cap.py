"""The monthly cap on what models cost."""

from collections.abc import Iterator
from contextlib import suppress

from threadcrew.deployment import Deployment
from threadcrew.domain import people
from threadcrew.domain.accounts import OWNER
from threadcrew.domain.changes import Elsewhere
from threadcrew.domain.messages import Address
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.posts import Notice
from threadcrew.domain.settings import Settings
from threadcrew.domain.spending import month_of
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.web import inbound as web
from threadcrew.store import Taken

WARNING_SHARE = 0.8


def objection(deployment: Deployment) -> Phrase | None:
    """Why no step may start."""
    cap = deployment.settings.limits.monthly_dollars
    is_reached = cap is not None and deployment.store.spent(month_of(deployment.clock())).dollars >= cap
    return phrase("reason.monthly_cap", cap=f"${cap:,.2f}") if is_reached else None


def warn_owners(deployment: Deployment) -> None:
    """Each owner is told once at 80% and once at 100%, and again if the cap has been changed."""
    store, now, limits = deployment.store, deployment.clock(), deployment.settings.limits
    month, cap = month_of(now), limits.monthly_dollars
    if cap is None or (spent := store.spent(month).dollars) < WARNING_SHARE * cap:
        return
    stage, given = "reached" if spent >= cap else "near", store.warnings(month)
    notice = Notice(phrase(f"cap.{stage}", spent=f"${spent:,.2f}", cap=f"${cap:,.2f}"))
    for address in _owners(deployment.settings):
        warning = f"{stage}:{cap}:{address.room_key}"
        if warning in given or store.person(people.identity(address.platform, address.room)).removed:
            continue
        batch = store.batch(now)
        batch.add_warning(month, warning)
        nudge = batch.send(Elsewhere(address, notice))
        with suppress(Taken):
            batch.commit()
            log.warning("monthly cap", stage=stage, conversation=address.conversation)
            deployment.send([nudge])


def _owners(settings: Settings) -> Iterator[Address]:
    """Those of the configuration, in their direct chats."""
    yield web.address(OWNER.id)
    for platform, app in settings.apps.items():
        if platform in PLATFORMS and PLATFORMS[platform].has_direct_chats:
            yield from (Address(platform, next(iter(app.installations), owner), owner) for owner in app.owners)
