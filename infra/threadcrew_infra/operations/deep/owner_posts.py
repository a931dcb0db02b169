"""Posts to a platform's owners as an alarm does: through the outbox, with the stack's own token and role."""

import secrets
import time
from collections.abc import Iterator

from threadcrew.app.alarms import owners_chats
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Notice, Post
from threadcrew.domain.phrases import phrase
from threadcrew.platforms import PLATFORMS
from threadcrew_infra.administration import Administration
from threadcrew_infra.findings import Finding, ok, warning
from threadcrew_infra.operations.deep.causes import Causes, Fault, LogWatch, awaited, fields_of
from threadcrew_infra.operations.deep.scratch import withdraw_posts
from threadcrew_infra.platforms import applied_setups

_OUTCOMES = ("delivered", "undeliverable", "discarded", "delivery_postponed")
_MOST_TRIES = 2


def addresses(stack: Administration) -> list[Address]:
    chats = owners_chats(stack.store, stack.deployment.settings)
    return [address for address in chats if not PLATFORMS[address.platform].own_app]


def name_of(stack: Administration, address: Address) -> str:
    section = applied_setups(stack.deployment)[address.app].section
    return f"post to {section} owner {address.room.removeprefix(PLATFORMS[address.platform].direct_chat_prefix)}"


def without_owners(stack: Administration) -> Iterator[Finding]:
    reached = {address.app for address in addresses(stack)}
    for key, setup in applied_setups(stack.deployment).items():
        if key not in reached:
            fix = f"Set {setup.section}.owners, and run {stack.command('apply')}."
            yield warning(f"post to {setup.section}", "it has no owner to write to, so no alarm arrives there", fix)


def post(stack: Administration, causes: Causes, wait_s: float, address: Address) -> Iterator[Finding]:
    """A post that does not arrive is withdrawn, so that it holds up no later one."""
    if fault := causes.outbox_fault():
        raise fault
    store, conversation, now = stack.store, address.conversation, stack.deployment.clock()
    watch, batch, began = LogWatch(stack, conversation), store.batch(now), time.monotonic()
    id_ = batch.stamp(secrets.token_hex(8))
    flush = batch.enqueue(Post(id_, "", address, "", Notice(phrase("doctor.post")), created_at=now))

    def is_settled() -> bool:
        pending = store.conversations.outbox(conversation)
        return id_ not in (each.id for each in pending) or pending[0].tries > _MOST_TRIES

    def outcome() -> tuple[str, str] | None:
        lines = [each for each in map(fields_of, watch.new()) if each.get("message") in _OUTCOMES]
        ours = [each for each in lines if each.get("conversation") == conversation]
        return (ours[-1]["message"], ours[-1].get("reason") or "") if ours else None

    try:
        batch.commit()
        stack.deployment.signals.send(flush)
        awaited(is_settled, wait_s)
        seconds = time.monotonic() - began
    finally:
        withdraw_posts(stack, conversation, id_)
    event, reason = awaited(outcome, watch.lag_s) or ("", "")
    if event != "delivered":
        raise _fault(stack, causes, address, event, reason)
    yield ok(name_of(stack, address), f"delivered in {seconds:.1f} s")


def _fault(stack: Administration, causes: Causes, address: Address, event: str, reason: str) -> Fault:
    setup, apply = applied_setups(stack.deployment)[address.app], stack.command("apply")
    if reason == "Unauthorized":
        remedy = f"Put a valid one under {setup.section}, as docs/{setup.name}.md says, and run {apply}."
        return Fault(f"{setup.title} does not accept the stack's token: it is revoked, or lacks a permission", remedy)
    if event == "delivery_postponed":
        remedy = f"Check {setup.section}.api_url and {setup.title}'s status, and try again."
        return Fault(f"{setup.title} did not take the post ({reason})", remedy)
    if event == "undeliverable" or reason:
        remedy = f"Check the id in {setup.section}.owners. {setup.reach_advice}".strip()
        return Fault(f"{setup.title} does not let the bot write to this owner ({reason})", remedy)
    if event == "discarded":
        remedy = f"Run {apply}, or link a workspace with {stack.command(f'install {setup.name}')}."
        return Fault(f"the stack has no token for {setup.title}", remedy)
    return causes.explained("the post was not delivered")
