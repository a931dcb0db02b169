"""Warns the owners of the monthly cap on what models cost."""

from contextlib import suppress

from threadcrew.app import alarms, owners
from threadcrew.deployment import Deployment
from threadcrew.domain import caps
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.domain.usage import month_of
from threadcrew.log import log
from threadcrew.store import DuplicateWrite

WARNING_SHARE = 0.8


def warn_owners(deployment: Deployment) -> None:
    """Each owner is told once at 80% and once at 100%, and again if the cap has been changed."""
    store, now, limits = deployment.store, deployment.clock(), deployment.settings.limits
    month, cap = month_of(now), caps.monthly(limits)
    share = cap.share(spent := store.usage.of_month(month).settled)
    # The alarm sends no notice of its own, since the one below has the amounts.
    alarms.report(deployment, "MonthlyCap", has_cause=share >= WARNING_SHARE, tells=False)
    if share < WARNING_SHARE:
        return
    stage, given = "reached" if share >= 1 else "near", store.usage.warnings(month)
    key, (used, allowed) = "reached_tokens" if share >= 1 and cap.is_met_by_tokens(spent) else stage, cap.amounts(spent)
    notice = Notice(phrase(f"cap.{key}", spent=used, cap=allowed))
    for address in owners.direct_chats(store, deployment.settings):
        warning = f"{stage}:{cap.dollars}:{cap.tokens}:{address.room_key}"
        if warning in given:
            continue
        batch = store.batch(now)
        batch.add_warning(month, warning)
        flush = batch.send(Elsewhere(address, notice))
        with suppress(DuplicateWrite):
            batch.commit()
            log.warning("monthly cap", stage=stage, conversation=address.conversation)
            deployment.send([flush])
