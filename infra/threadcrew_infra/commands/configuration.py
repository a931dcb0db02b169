"""`threadcrew init`, `check` and `apply`."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew_infra.cloud import event_sources
from threadcrew_infra.commands import schedule_warnings
from threadcrew_infra.commands.options import (
    CONFIG,
    ConfigFile,
    Json,
    Stack,
    State,
    Yes,
    administering,
    configuration_in,
    confirm,
)
from threadcrew_infra.config.examples import copy_example
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration
    from threadcrew_infra.config.schema import Config
    from threadcrew_infra.config.storage import Applied
    from threadcrew_infra.platforms.contract import Setup

app = typer.Typer()


@app.command()
def init(
    config: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = CONFIG,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a whole crew: research, code-review or incidents.")
    ] = None,
) -> None:
    """Write a commented configuration with an example crew. It never overwrites a file.

    The example research has a researcher, a writer and an editor, and needs keys for a model and for search.
    code-review has a reviewer, a tester and a fixer on a host, and needs a coding agent and a git repository. incidents
    diagnoses alerts and writes postmortems from GitHub issues, and needs a model's key and a GitHub token.
    """
    from threadcrew_infra.config.reader import EXAMPLE

    if example is not None:
        readme = copy_example(example.strip().lower(), config)
        return print(f"Wrote {config} and its files. {readme} says how to start it.")
    try:
        with config.open("xb") as file:
            file.write(EXAMPLE.read_bytes())
    except OSError as error:
        raise Problem(f"{config}: {error.strerror}. Nothing was written; --config names another file.") from None
    return print(f"Wrote {config}. Start it with `threadcrew up`. A demo model answers until you add a real one.")


@app.command()
def check(config: ConfigFile = CONFIG, as_json: Json = False) -> None:
    """Check a configuration, and summarise it. --json prints all of it, without its secrets."""
    from threadcrew_infra.config.summary import summary

    settings = configuration_in(config)
    hidden = {"models": {"__all__": {"api_key"}}, "hosts": {"__all__": {"url", "secret"}}}
    if as_json:
        return print(settings.model_dump_json(indent=2, exclude=hidden))
    return print(f"{config} is valid.", *summary(settings), sep="\n")


@app.command()
def apply(
    config: ConfigFile = CONFIG,
    state: State = None,
    stack: Stack = None,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
) -> None:
    """Change a running stack's bots, limits and secrets. It shows the difference first.

    It names each chat that it would unlink, and each bot's version from a chat or the console that it would replace. It
    leaves created and imported bots alone, but names any that loses its model or a tool.
    """
    settings = configuration_in(config)
    with administering(state, stack) as target:
        wanted = wanted_for(target, settings)
        if target.is_local and not dry_run:
            from threadcrew_infra.listeners.supervisor import prepare

            prepare(wanted.setups.values())
        with nullcontext() if dry_run else event_sources.following(target):
            apply_to(target, wanted, yes=yes, dry_run=dry_run)
            if target.public_url and not dry_run:
                attach_platforms(target, wanted)
        if not dry_run:
            try_unknown_models(target)


def wanted_for(stack: "Administration", config: "Config") -> "Applied":
    from threadcrew_infra.config import storage
    from threadcrew_infra.config.stdio import refuse_on_aws
    from threadcrew_infra.emulated.loopback import refuse_outside_services

    if stack.is_emulated or not stack.is_local:
        refuse_on_aws(config.settings.mcp)
    if stack.is_emulated:
        refuse_outside_services(config)
    with working("Checking the configuration"):
        return storage.wanted(config).at(stack.url, stack.preview_url)


def apply_to(stack: "Administration", wanted: "Applied", *, yes: bool, dry_run: bool = False) -> None:
    from threadcrew_infra.config import contents, storage
    from threadcrew_infra.config.differences import cautions, differences
    from threadcrew_infra.config.moved_chats import with_original_chat_ids

    with working("Reading the stack's configuration"):
        stored, wanted = storage.stored(stack.deployment), with_original_chat_ids(wanted, stack.store)
    storage.refuse_taken_names(stored, wanted)
    storage.refuse_stranding_peers(wanted.settings.federation, stack.store)
    if stored == wanted:
        if not dry_run:
            contents.drop_unused(stack.deployment)
        return print("The stack has this configuration already.")
    print("The configuration changes:", *differences(stored, wanted), sep="\n  ", flush=True)
    for caution in cautions(stored, wanted):
        print(caution, flush=True)
    bots_gone = [card for name, (_, card) in stored.bots.items() if name not in wanted.bots]
    crews_gone = [crew for crew in stack.store.crews.configured() if crew.name not in wanted.crews]
    schedule_warnings.warn(stack.store, [*bots_gone, *crews_gone])
    if unlinked := [each.key for each in stack.unlinked_by(wanted.settings) if each.invited_to]:
        print(f"That unlinks these, and each would need a new invitation: {', '.join(unlinked)}.", flush=True)
    if not dry_run:
        confirm("Apply this?", yes=yes)
        with working("Applying"):
            storage.write(stored, wanted, stack.deployment, stack.write_secret)
        bots = {(key, app.user_id) for key, app in wanted.settings.apps.items()}
        detach_platforms(stack.url, [old for key, old in stored.setups.items() if (key, old.app.user_id) not in bots])
        print(f"Applied. {stack.refresh()}")
    return None


def try_unknown_models(stack: "Administration") -> None:
    from threadcrew_infra.operations import model_checks

    for name, model in model_checks.unknown_models(stack).items():
        print(f"Trying the model {name}, to learn where it puts its reasoning…", flush=True)
        with working("Waiting for the model"):
            found = model_checks.try_model(stack, name, model)
        print(f"  {found.detail}. {found.fix}".rstrip())


def attach_platforms(stack: "Administration", applied: "Applied") -> None:
    for setup in applied.setups.values():
        print(setup.attach(stack.url))


def detach_platforms(url: str, setups: Iterable["Setup"]) -> None:
    for setup in setups:
        with suppress(Problem):  # its token may have been revoked
            setup.detach(url)
