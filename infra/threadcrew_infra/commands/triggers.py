"""`threadcrew triggers list` and `test`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew.domain.triggers.event import MAX_EVENT_BYTES
from threadcrew.domain.triggers.excerpts import MAX_EXCERPT_CHARS
from threadcrew.domain.triggers.trigger import AwsEvents, Trigger, Webhook
from threadcrew_infra.commands import listings
from threadcrew_infra.commands.options import CONFIG, ConfigFile, Json, Stack, State, administering, configuration_in
from threadcrew_infra.problem import Problem

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration

Name = Annotated[str, typer.Argument(metavar="NAME", help="The trigger.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="An event's body, of up to 1 MB. - is standard input.")]

app = typer.Typer(help="See what starts a task when something happens.", no_args_is_help=True)

_OUTCOMES = {
    "due": "It would start a task.",
    "unawaited": "It would start no task, and end the waits that it matches.",
    "filtered": "It would be filtered out.",
    "refused": "It would be refused.",
}


@app.command("list")
def list_command(state: State = None, stack: Stack = None, as_json: Json = False) -> None:
    """Show each trigger with its source, its state and what became of its latest event."""
    with administering(state, stack) as target:
        rows = [_row(target, trigger) for trigger in target.store.triggers.all()]
    if as_json:
        return listings.as_json(triggers=rows)
    return listings.table(rows) if rows else print("There are no triggers. Add one under `triggers`, and apply it.")


@app.command("test")
def try_command(
    name: Name, file: File, config: ConfigFile = CONFIG, state: State = None, stack: Stack = None, as_json: Json = False
) -> None:
    """Show what an event would do. Nothing is stored or posted, and no model is asked.

    It tries the trigger in the configuration file, so that a filter can be tried before it is applied. With --state or
    --stack, or if the file lacks the trigger, it tries the stack's. FILE holds JSON, a form or plain text: a webhook's
    body, a whole EventBridge event, or an SNS message. Signatures and the rights of the person in `as` are not checked.
    """
    from threadcrew.delivery.phrasebook import say_plainly
    from threadcrew.domain.phrases import phrase
    from threadcrew.intake.events import judge

    trigger, found_in = _find(name, config, state, stack)
    body = _body_in(file, trigger)
    outcome, key, reason = judge(trigger, body)
    facts = {"trigger": f"{name}, as {found_in} has it", "when": trigger.when, "key": key}
    if reason:
        facts["reason"] = say_plainly(phrase(reason))
    if outcome == "due":
        facts |= _place(trigger) | {"request": trigger.request}
        if len(body) > MAX_EXCERPT_CHARS:
            facts["body"] = f"the bot is shown {MAX_EXCERPT_CHARS:,} of its {len(body):,} characters"
    if as_json:
        return listings.as_json(**facts | {"trigger": name, "outcome": "task" if outcome == "due" else outcome})
    print(_OUTCOMES[outcome])
    return listings.columns(("", label, value) for label, value in facts.items() if value)


def _find(name: str, config: Path, state: Path | None, stack: str | None) -> tuple[Trigger, str]:
    from threadcrew_infra.config.triggers import TriggerSection

    configured: dict[str, TriggerSection] = {}
    if not (state or stack) and (config.exists() or config != CONFIG):
        configured = configuration_in(config).triggers
    if name in configured:
        return configured[name].as_written(name), str(config)
    try:
        with administering(state, stack) as target:
            stored = {each.name: each for each in target.store.triggers.all()}
    except Problem:
        if not configured:
            raise
        stored = {}  # with no stack to look in, the name is most likely mistyped
    if name not in stored:
        names = ", ".join(sorted({*configured, *stored})) or "none"
        raise Problem(f"There is no trigger named {listings.plain(name)}. The triggers are: {names}.")
    return stored[name], "the stack"


def _body_in(file: Path, trigger: Trigger) -> str:
    from threadcrew.features.triggers.bodies import FORM, body_of

    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as opened:
            content = opened.read(MAX_EVENT_BYTES + 1)
    except OSError as error:
        raise Problem(f"{file}: {error.strerror}. Name a file that holds an event's body.") from None
    if len(content) > MAX_EVENT_BYTES:
        raise Problem(f"{file} is over 1 MB, so the event would be turned away.")
    is_form = isinstance(trigger.source, Webhook) and len(content.split()) == 1  # a form has no spaces
    return body_of(content.strip(), FORM) if is_form else body_of(content, "")


def _row(stack: "Administration", trigger: Trigger) -> dict[str, object]:
    latest = next(stack.store.events.latest(trigger.name, page=1), None)
    return {
        "name": trigger.name,
        "state": trigger.state,
        "source": _source(trigger, stack.url),
        **_place(trigger),
        "latest": latest and f"{listings.local_time(latest.received_at)} {latest.outcome}",
    }


def _source(trigger: Trigger, url: str) -> str:
    match trigger.source:
        case Webhook(signature):
            return f"{url}/hooks/{trigger.name} ({signature})"
        case AwsEvents(rules, topics):
            return ", ".join([*(f"rule {each}" for each in rules), *(f"topic {each}" for each in topics)])
    return "messages"


def _place(trigger: Trigger) -> dict[str, str]:
    platform = trigger.address.platform
    return {"room": f"{platform}:{trigger.address.room}", "as": f"{platform}:{trigger.author.id}"}
