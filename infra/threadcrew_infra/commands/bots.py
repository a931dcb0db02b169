"""`threadcrew bots`: an owner's commands for a stack's bots."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew.domain.bots.bot import MAX_MEMORIES, Bot
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.people.accounts import OWNER
from threadcrew.domain.settings import Settings
from threadcrew_infra.commands import listings, schedule_warnings
from threadcrew_infra.commands.options import Json, Stack, State, Yes, administering, confirm
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

if TYPE_CHECKING:
    from threadcrew.store import Store
    from threadcrew_infra.config.schema import BotSection
    from threadcrew_infra.workspaces.importer import Import
    from threadcrew_infra.workspaces.reader import Workspace

Name = Annotated[str, typer.Argument(metavar="NAME", help="A bot.", parser=lambda name: name.lower().removeprefix("@"))]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The workspace's folder.")]

_OPTIONS = {"tools": "--tool", "rooms": "--room", "people": "--person", "card": "--card", "model": "--model"}

app = typer.Typer(help="List bots, and move them from and to OpenClaw.", no_args_is_help=True)


@app.command("list")
def list_command(state: State = None, stack: Stack = None, as_json: Json = False) -> None:
    """Show each bot, where it comes from, and what it has."""
    with administering(state, stack) as target:
        bots = {bot.name: bot for bot in target.store.bots.all()}
        rows = [_row(card, bots.get(card.name) or Bot(card.name)) for card in target.store.bots.cards()]
    if as_json:
        listings.as_json(bots=rows)
    elif rows:
        listings.table([{key: value for key, value in row.items() if key != "card"} for row in rows])
    else:
        print("There are no bots but the built-in ones.")


@app.command("import")
def import_command(
    folder: Folder,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the folder's name")] = None,
    card: Annotated[str | None, typer.Option(metavar="TEXT", help="What the bot is good at, for the planner.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="One of the configured models.")] = None,
    tool: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Grant a tool. Repeatable.")] = None,
    room: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only in this room. Repeatable.")] = None,
    person: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only for this person. Repeatable.")] = None,
    no_memory: Annotated[bool, typer.Option("--no-memory", help="Leave out MEMORY.md, USER.md and memory/.")] = False,
    share_memory: Annotated[
        bool, typer.Option("--share-memory", help="Let all who use the bot read MEMORY.md and memory/.")
    ] = False,
    keep_secrets: Annotated[bool, typer.Option("--keep-secrets", help="Import what looks like a secret.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Make a new version of an imported bot.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be imported.")] = False,
    state: State = None,
    stack: Stack = None,
) -> None:
    """Make a bot from an OpenClaw workspace, and name what cannot run in Lambda.

    The bot is in every room, and has only the tools that --tool grants. Its memories are read only in the owner's own
    room. With --share-memory, USER.md is read for the owner's requests in any room.

    With --replace, the persona, skills and knowledge become the workspace's, even if an owner has edited them. The bot
    keeps its card and grants unless options set them, and its learnt or edited memories. Memories from an earlier
    import go if the files lack them, or with --no-memory, and are shared only with --share-memory.

    MEMORY.md and USER.md may each have 1,000,000 characters and 20,000 lines.
    """
    from threadcrew_infra.workspaces.reader import read_workspace

    workspace = read_workspace(folder, with_memory=not no_memory, share_memory=share_memory, keep_secrets=keep_secrets)
    name = (name or re.sub(r"\W+", "-", folder.resolve().name).strip("-")).strip().lower().removeprefix("@")
    from threadcrew_infra.config.schema import objection_to_name

    if why := objection_to_name(name):
        raise Problem(f"{name!r}: {why}. --name gives it one.")
    with administering(state, stack) as target:
        from threadcrew_infra.workspaces import importer

        given = _checked(target.deployment.settings, card=card, model=model, tools=tool, rooms=room, people=person)
        prepared = importer.prepare(target.deployment, name, workspace, given, replace=replace)
        if not dry_run:
            with working(f"Importing {name}"):
                importer.write(target.deployment, prepared)
    _report(prepared, workspace, "Would import" if dry_run else "Imported")
    taken = "kept, and whoever may use the bot can have it repeated" if keep_secrets else "replaced with [redacted]"
    _section(f"What looks like a secret is {taken}:", workspace.secrets)


@app.command()
def export(
    name: Name,
    folder: Folder,
    all_memories: Annotated[
        bool, typer.Option("--all-memories", help="Also put those of single rooms and people into MEMORY.md.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that exist.")] = False,
    state: State = None,
    stack: Stack = None,
) -> None:
    """Write a bot as an OpenClaw workspace that only you can read, without its model, rooms and people."""
    with administering(state, stack) as target, working(f"Exporting {name}"):
        from threadcrew_infra.workspaces import exporter

        files, private = exporter.prepare(target.store, _card(target.store, name), all_memories=all_memories)
    exporter.write(folder, files, force=force)
    print(f"Wrote {name} to {folder}: {_count(len(files), 'file', 'files')}.")
    if private:
        done = "In MEMORY.md, for all who use the workspace" if all_memories else "Left out, without --all-memories"
        print(f"{done}: {_count(private, 'memory', 'memories')} of single rooms or people.")


@app.command()
def delete(name: Name, state: State = None, stack: Stack = None, yes: Yes = False) -> None:
    """Delete a created or imported bot, with its versions, memory, workspace and memberships."""
    with administering(state, stack) as target:
        from threadcrew.tasks import bot_versions
        from threadcrew.tasks.commits import commit_and_send
        from threadcrew.tasks.transaction import Transaction
        from threadcrew_infra.config import contents

        def work(transaction: Transaction) -> None:
            if (present := _card(transaction.store, name)).id != card.id:
                raise Problem(f"Another bot has just been named {name}. Nothing was changed.")
            bot_versions.delete(transaction, present, OWNER.id)

        if (card := _card(target.store, name)).origin is None:
            raise Problem(f"The configuration names {name}. Take it out there, and run {target.command('apply')}.")
        schedule_warnings.warn(target.store, [card])
        confirm(f"Delete {name} and all that it remembers?", yes=yes)
        commit_and_send(target.deployment, work)
        contents.drop_unused(target.deployment)
    print(f"Deleted {name}.")


def _card(store: "Store", name: str) -> Card:
    if (card := store.bots.cards_named([name]).get(name)) is None or card.home:
        raise Problem(f"There is no bot named {listings.plain(name)}. `threadcrew bots list` shows them.")
    return card


def _row(card: Card, bot: Bot) -> dict[str, object]:
    from threadcrew.domain.bots import knowledge

    maker = card.origin and (f"asked for by {card.origin.author.name}" if card.origin.scope else "an owner")
    return {
        "name": card.name,
        "version": card.version,
        "from": maker or "the configuration",
        "enabled": card.enabled,
        "runs": f"on {card.host}" if card.host else f"with {bot.model}",
        "rooms": "all" if card.rooms is None else card.rooms,
        "tools": bot.tools,
        "skills": len(bot.skills),
        "documents": knowledge.count(bot.knowledge),
        "card": card.text,
    }


def _checked(settings: Settings, **options: object) -> "BotSection":
    """Validates the options by the rules for a bot in the configuration."""
    from pydantic import ValidationError

    from threadcrew_infra.config.fields import Mistake
    from threadcrew_infra.config.reader import first_mistake
    from threadcrew_infra.config.schema import BotSection, check_model, check_tools

    try:
        given = BotSection.model_validate({key: value for key, value in options.items() if value})
        check_model(given.model, settings.chat_models)
        check_tools(given.tools, settings)
    except (ValidationError, Mistake) as error:
        mistake = error if isinstance(error, Mistake) else first_mistake(error, BotSection)
        raise Problem(f"{_OPTIONS[mistake.path[0]]}: {mistake}.") from None
    return given


def _report(prepared: "Import", workspace: "Workspace", verb: str) -> None:
    from threadcrew.domain.bots import knowledge
    from threadcrew_infra.workspaces.reader import ONLY_IF_SHARED

    bot, card = prepared.bot_version.bot, prepared.bot_version.card
    where = "every room" if card.rooms is None else ", ".join(card.rooms)
    has = _count(len(bot.skills), "skill", "skills"), _count(knowledge.count(bot.knowledge), "document", "documents")
    print(f"{verb} {bot.name} as version {card.version + 1}, in {where}, with {' and '.join(has)}.")
    print(f"Its card, which --card sets: {listings.plain(card.text)}")
    if ungranted := [tool for tool in workspace.tools if tool not in bot.tools]:
        print(f"It had these tools, which only --tool grants: {listings.plain(', '.join(ungranted))}")
    shared, personal = (sum(bool(each.person) is is_own for each in prepared.added) for is_own in (False, True))
    anyone = "Anyone who may use the bot can read this, in all of its rooms"
    readers, overflow = anyone, f"are in a document. {anyone}"
    if not workspace.shares_memory:
        readers = "The bot has its memory only in the owner's own room of the web chat, without --share-memory"
        overflow = f"are left out: {ONLY_IF_SHARED}"
    facts = {
        f"MEMORY.md has become {_count(shared, 'memory', 'memories')}. {readers}.": shared,
        f"Past the limit of {MAX_MEMORIES}, {prepared.overflow} {overflow}.": prepared.overflow,
        f"memory/ has become knowledge. {anyone}.": workspace.has_daily_notes,
        f"USER.md has become {_count(personal, 'memory', 'memories')}, read only for the owner's requests.": personal,
        f"Forgotten, as an earlier import had them and this one does not: {len(prepared.outdated)}.": prepared.outdated,
    }
    _section("Memory:", (fact for fact, holds in facts.items() if holds))
    _section("Cannot run in Lambda:", workspace.cannot_run)
    _section("Left out:", workspace.left_out)


def _section(title: str, lines: Iterable[str]) -> None:
    if shown := [listings.plain(line) for line in lines]:
        print(f"\n{title}", *shown, sep="\n  ")


def _count(number: int, one: str, several: str) -> str:
    return f"{number} {one if number == 1 else several}"
