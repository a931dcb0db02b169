"""Warns where this release's stricter defaults change what a configuration does, and names the key to set."""

from collections.abc import Iterable, Iterator

from threadcrew.domain import caps
from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.built_in_tools import FETCH
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.settings import Limits, Settings
from threadcrew.domain.webchat.web_settings import GOOGLE

DEFAULTS = 1
"""The version of the defaults. A release that changes some raises it, and rewrites the warnings below."""


def stricter_defaults(settings: Settings, bots: Iterable[tuple[Bot, Card]]) -> list[str]:
    """Returns all the warnings as one text, or an empty list."""
    lines = [
        *(line for each in bots for line in _of_a_bot(*each, settings)),
        *_of_builds(settings),
        *_of_money(settings),
        *_of_ollama(settings),
    ]
    lines += _of_the_web_chat(settings)
    return ["\n  ".join(["Unlike under release 0.1.0:", *lines])] if lines else []


def _of_a_bot(bot: Bot, card: Card, settings: Settings) -> Iterator[str]:
    if card.is_for_owners:
        yield f"{card.name} runs on a host, and serves only owners. Its `people` or `roles` says who else."
    if card.host:
        yield f"The agent of {card.name} has to ask before it acts. Update its host, and run `threadcrew host check`."
    if card.host and card.host not in settings.limits.free_hosts:
        yield f"What {card.name} uses counts against the caps on spending, unless `limits.free_hosts` names its host."
    if card.host and not card.approvers:
        yield f"What {card.name} publishes is approved by an owner or the host's user. Its `approvers` names others."
    if FETCH in bot.tools and not bot.fetch_hosts:
        yield f"{card.name} asks before it fetches an address that nobody gave it. `fetch_hosts` frees hosts."
    if card.outside.callable and card.outside.as_offered.peers == ():
        yield f'No peer can call {card.name}. Name them in its `outside.peers`, or write ["*"] there.'


def _of_builds(settings: Settings) -> Iterator[str]:
    if not (builds := settings.builds).hosts:
        return
    if builds.people is None and builds.roles is None:
        yield "Only owners can ask for a build. `builds.people` or `builds.roles` says who else."
    if not builds.approvers:
        yield "Publishing a build is approved by an owner or the host's user. `builds.approvers` names others."
    yield "A build pauses in mid-round once its agent has used `limits.task_tokens`. Its work is kept."
    yield "A host builds only with its whole sandbox, which does not reach the LAN, unless its host.yaml waives that."


def _of_money(settings: Settings) -> Iterator[str]:
    limits, cap = settings.limits, caps.monthly(settings.limits)
    daily = cap.dollars * limits.person_daily_share
    if settings.models and (limits.monthly_dollars is None or limits.person_daily_share == Limits().person_daily_share):
        yield (
            f"Models may cost ${cap.dollars:,.2f} a month, and one person ${daily:,.2f} a day. "
            "`limits.monthly_dollars` and `limits.person_daily_share` change that."
        )
    unpriced = [name for name, model in settings.models.items() if model.input_price is None and model.base_url]
    if unpriced and limits.monthly_tokens is None:
        yield (
            f"Unless its price is published, {' or '.join(unpriced)} counts against a cap of {cap.tokens:,} tokens "
            "a month. Give it `input_price` and `output_price`, which may be 0."
        )


def _of_ollama(settings: Settings) -> Iterator[str]:
    """Warns about Ollama servers, which can be recognised only by their usual port."""
    for name, model in settings.models.items():
        if model.provider == "openai" and ":11434" in (model.base_url or ""):
            yield (
                f"A request to {name} that is past Ollama's context is shortened with a note, or pauses its task. "
                "`OLLAMA_CONTEXT_LENGTH` on that server raises the context."
            )


def _of_the_web_chat(settings: Settings) -> Iterator[str]:
    web = settings.web
    if settings.apps and web.sign_in_from_chat:
        yield "An account that was made by `login` loses access when its holder leaves that workspace, server or group."
        if not web.sign_in_from_invited:
            yield "Members of invited installations lose their web accounts, unless `web.sign_in_from_invited` is true."
    if web.oidc:
        yield f"Those who come from {web.oidc.name} sign in again once, and daily unless it gives refresh tokens."
    if web.oidc and web.oidc.issuer == GOOGLE:
        yield "A personal Google account with an address of your domain is refused."
