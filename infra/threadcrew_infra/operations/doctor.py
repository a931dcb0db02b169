"""The checks of a running stack."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import httpx2

from threadcrew.accounts import oidc
from threadcrew.app.alarms import WARNING_SHARE
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.documents import confinement
from threadcrew.domain import caps
from threadcrew.domain.files.file import MB
from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.text.lists import one_of
from threadcrew.domain.usage import month_of
from threadcrew.features.builds.previews.server import UNKNOWN
from threadcrew.platforms import EXTERNAL
from threadcrew_infra.addresses import is_local
from threadcrew_infra.administration import Administration
from threadcrew_infra.cloud.account import explained
from threadcrew_infra.config.differences import lacks
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.local.administration import EmbeddedAdministration
from threadcrew_infra.operations import aws_checks, model_checks, peer_checks
from threadcrew_infra.platforms import applied_setups, setup_type
from threadcrew_infra.problem import Problem

LATE_AFTER_S = 180
_RECENT_S = 900
_ENOUGH_FREE_BYTES = 1024 * MB


def examine(stack: Administration) -> Iterator[Finding]:
    settings, url = stack.deployment.settings, stack.public_url
    checks: dict[str, Callable[[Administration], Iterator[Finding]]] = {
        **_of_its_engine(stack),
        "address": _address,
        "previews": _previews,
        **{f"{name.replace('@', '.apps.')} token": partial(platform, name=name, url=url) for name in settings.apps},
        "openid connect": _provider,
        "installations": _installations,
        "signatures": _signatures,
        "models": model_checks.examine,
        "bots": _bots,
        "monthly cap": _cap,
        "hosts": _hosts,
        "peers": peer_checks.examine,
        "overdue work": _overdue,
    }
    for name, check in checks.items():
        yield from guarded(name, partial(check, stack))


def guarded(name: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """Makes a check, and turns a `Problem` into its failure, so that the other checks can still be made."""
    try:
        with explained():
            yield from check()
    except Problem as problem:
        detail, _, fix = str(problem).rpartition(". ")
        yield failed(name, detail, fix)


def _of_its_engine(stack: Administration) -> dict[str, Callable[[Any], Iterator[Finding]]]:
    if isinstance(stack, EmbeddedAdministration):
        return {"disk": _disk, "converter": _converter}
    return {
        "stack": aws_checks.status,
        "lambda quota": aws_checks.quota,
        "queues": aws_checks.queues,
        "dead letters": aws_checks.dead_letters,
        "event sources": aws_checks.event_sources,
    }


def _disk(stack: EmbeddedAdministration) -> Iterator[Finding]:
    free = shutil.disk_usage(stack.state.path).free
    detail = f"{free // MB:,} MB are free for {stack.state.path}"
    fix = "Make room. On a full disk, new messages are refused."
    yield ok("disk", detail) if free >= _ENOUGH_FREE_BYTES else warning("disk", detail, fix)


def _converter(_: EmbeddedAdministration) -> Iterator[Finding]:
    if confinement.is_possible():
        yield ok("converter", "the kernel confines it")
    else:
        detail = "it cannot be confined, so a flaw in a parser could expose the state directory"
        yield warning("converter", detail, "Use a Linux kernel with Landlock, on x86_64 or aarch64.")


def platform(stack: Administration, name: str, url: str | None) -> Iterator[Finding]:
    return applied_setups(stack.deployment)[name].examine(url, stack.command(f"connect {platform_of(name)}"))


def _address(stack: Administration) -> Iterator[Finding]:
    try:
        httpx2.get(f"{stack.url}/health", timeout=20, trust_env=not is_local(stack.url)).raise_for_status()
        yield ok("address", f"{stack.url} answers")
    except httpx2.HTTPError as error:
        fix = f"Check your network, and then the errors in {stack.log_place}."
        yield failed("address", f"{stack.url}/health does not answer ({type(error).__name__})", fix)


def _previews(stack: Administration) -> Iterator[Finding]:
    """Requests an unknown preview, which shows that the function runs and can read the table."""
    url = stack.preview_url
    try:
        reply = httpx2.get(f"{url}/{'0' * 64}/", timeout=20, trust_env=not is_local(url))
        fault = None if reply.content == UNKNOWN.body else f"status {reply.status_code}"
    except httpx2.HTTPError as error:
        fault = type(error).__name__
    if fault:
        fix = f"Check your network, and then the errors in {stack.log_place}."
        yield failed("previews", f"{url} does not answer as it should ({fault})", fix)
    elif stack.deployment.settings.preview_url != url:
        yield failed("previews", f"the settings do not have their address, {url}", f"Run {stack.command('apply')}.")
    else:
        yield ok("previews", f"{url} answers")


def _provider(stack: Administration) -> Iterator[Finding]:
    """Checks the OpenID provider's discovery document. Only a sign-in can test the client secret."""
    if configured := stack.deployment.settings.web.oidc:
        try:
            provider = oidc.discover(stack.deployment.secret_store.decrypt(configured.sealed_credentials).api_url)
            yield ok("openid connect", f"{provider.issuer} answers. It has to know {stack.url}{oidc.CALLBACK_PATH}")
        except Exception as error:
            why = error if isinstance(error, oidc.Unusable) else type(error).__name__
            yield failed("openid connect", f"{configured.name} cannot be used ({why})", "Check web.oidc.issuer.")


def _installations(stack: Administration) -> Iterator[Finding]:
    cards, hosts = stack.store.bots.cards(), {host.name: host for host in stack.store.hosts.all()}
    for each in stack.store.installations.all():
        check, app = f"installation {each.key}", stack.deployment.app(each.app)
        unbound = [name for name, host in hosts.items() if each.key not in host.installations]
        if each.ended_by and app and each.id in app.installations:
            fix = f"Take it out of the configuration, or fix the cause and run {stack.command('apply')}."
            yield warning(check, f"it has ended ({each.ended_by})", fix)
        elif each.is_live(app) and not any(card.enabled and card.host not in unbound for card in cards):
            fix = f"Configure or enable one, or see {stack.command('hosts bind')}."
            yield warning(check, "no bot but the concierge can work there", fix)


def _signatures(stack: Administration) -> Iterator[Finding]:
    """Looks for rejected webhooks in the log, which are the only sign of a wrong signing secret."""
    if any(stack.logged("not authentic", stack.deployment.clock() - _RECENT_S)):
        names = sorted(set(map(platform_of, stack.deployment.settings.apps)) or EXTERNAL)
        secrets = one_of(setup_type(name).secret_advice or f"the secrets under {name}" for name in names)
        fix = f"If messages go unanswered, check {secrets}, and run {stack.command('apply')}."
        yield warning("signatures", f"webhooks with a wrong signature came in the last {_RECENT_S // 60} minutes", fix)
    else:
        yield ok("signatures", "no webhook has been turned away lately")


def _bots(stack: Administration) -> Iterator[Finding]:
    """Finds bots whose model or tools are no longer configured, as can happen to created and imported ones."""
    for bot in stack.store.bots.all():
        if lacking := lacks(bot, stack.deployment.settings):
            fix = f"Change the bot in the console, or configure that and run {stack.command('apply')}."
            yield warning(f"bot {bot.name}", f"the configuration does not have {' or '.join(lacking)}", fix)


def _cap(stack: Administration) -> Iterator[Finding]:
    cap = caps.monthly(stack.deployment.settings.limits)
    spent = stack.store.usage.of_month(month_of(stack.deployment.clock())).settled
    if (share := cap.share(spent)) >= WARNING_SHARE:
        used, allowed = (each if isinstance(each, str) else say_plainly(each) for each in cap.amounts(spent))
        key = "monthly_tokens" if cap.is_met_by_tokens(spent) else "monthly_dollars"
        fix = f"Raise limits.{key}, and run {stack.command('apply')}."
        yield (failed if share >= 1 else warning)("monthly cap", f"{used} of {allowed}", fix)


def _hosts(stack: Administration) -> Iterator[Finding]:
    cards, builders = stack.store.bots.cards(), stack.deployment.settings.builds.hosts
    for host in stack.store.hosts.all():
        check, is_present = f"host {host.name}", host.is_present(stack.deployment.clock())
        its_own = [card for card in cards if card.host == host.name]
        lacking = [card.name for card in its_own if not card.origin and card.name not in host.bots]
        turned_away = [card.name for card in its_own if card.origin and not host.takes_bots]
        if host.keys is None:
            yield failed(check, "not paired", f"Run {stack.command(f'hosts add {host.name}')}.")
        elif not (is_present or host.wake):
            yield warning(check, "away", "Run `threadcrew host run` on it.")
        elif lacking and is_present:
            yield failed(check, f"it has no bot {', '.join(lacking)}", "Add that to its host.yaml, and start it again.")
        elif turned_away and is_present:
            fix = "Add new_bots to its host.yaml, and start it again."
            yield failed(check, f"it takes no created bots, such as {', '.join(turned_away)}", fix)
        elif host.name in builders and not host.builds and is_present:
            fix = "Add builder to its host.yaml, and start it again."
            yield failed(check, "builds.hosts names it, and it announces no builds", fix)
        elif host.name in builders and not host.builds:
            fix = "Add builder to its host.yaml, and run `threadcrew host run` on it once."
            yield warning(check, "builds.hosts names it, and it has announced no builds", fix)
        else:
            yield ok(check, "connected" if is_present else "it is woken when needed")


def _overdue(stack: Administration) -> Iterator[Finding]:
    tasks, conversations, hosts, *_ = stack.store.overdue(stack.deployment.clock() - LATE_AFTER_S)
    if tasks or conversations or hosts:
        detail = f"{len(tasks)} tasks, {len(conversations)} conversations' posts, {len(hosts)} hosts to put to sleep"
        fix = "The sweeper or a function that it calls on is failing: see the runbook's SweeperSilent and Errors."
        yield failed("overdue work", f"over {LATE_AFTER_S // 60} minutes late: {detail}", fix)
    else:
        yield ok("overdue work", "none")
