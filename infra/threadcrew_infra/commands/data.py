"""`threadcrew export` and `import`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threadcrew_infra.commands.options import STATE, Stack, State, administering, require_extra
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working
from threadcrew_infra.state import StateDirectory

if TYPE_CHECKING:
    from threadcrew.ports import Blobs
    from threadcrew.store.archive import Archive

File = Annotated[Path, typer.Argument(metavar="FILE", help="The export, as gzipped JSON lines.")]
Kept = Annotated[str | None, typer.Option(metavar="NAME", help="Read what a deleted stack has left. Give both.")]

app = typer.Typer()


@app.command()
def export(file: File, state: State = None, stack: Stack = None, table: Kept = None, bucket: Kept = None) -> None:
    """Write a stack's records and files to one file. It holds everyone's messages, and no token or key.

    On one machine the file is a snapshot. On AWS it is not, so export while nobody writes to the bot.
    """
    if bool(table) != bool(bucket) or (table and (state or stack)):
        raise Problem("Give --table and --bucket together, and then neither --state nor --stack.")
    require_extra("pynamodb")
    from threadcrew_infra.exports import transfer

    source = _kept(table, bucket) if table and bucket else _of_stack(state, stack)
    with source as (archive, blobs), working("Exporting") as count:
        exported = transfer.export(archive, blobs, file, count)
    print(f"Wrote {exported.records:,} records and {exported.files:,} files to {file}.")
    if exported.due:
        print(f"Work is under way in {exported.due:,} records. An import pauses it, unless you give --take-over.")
    if exported.tokens_left:
        print(f"Tokens are not exported, so install the app again in: {', '.join(sorted(exported.tokens_left))}.")
    if exported.connections_left:
        print(f"Tokens are not exported, so sign in again to: {', '.join(sorted(exported.connections_left))}.")
    if exported.files_gone:
        print(f"Left out, because they were deleted meanwhile or are damaged: {exported.files_gone:,} files.")


@contextmanager
def _kept(table: str, bucket: str) -> Iterator[tuple["Archive", "Blobs"]]:
    from threadcrew.engines.aws.archive import DynamoArchive
    from threadcrew.engines.aws.blobs import S3Blobs
    from threadcrew_infra.cloud.account import Account, explained

    with explained():
        clients = {service: Account().client(service) for service in ("dynamodb", "s3")}
        yield DynamoArchive(clients, table, bucket), S3Blobs(clients, bucket)


@contextmanager
def _of_stack(state: Path | None, stack: str | None) -> Iterator[tuple["Archive", "Blobs"]]:
    """Opens a stack's records and files. The embedded engine need not be running."""
    from threadcrew_infra.local.administration import explained, storage_in

    if stack or (directory := StateDirectory(state or STATE)).is_emulated:
        with administering(state, stack) as source:
            yield source.archive(), source.deployment.blobs
    else:
        with explained(directory):
            storage = storage_in(directory)
            yield storage.archive, storage.blobs


@app.command("import")
def import_command(
    file: File,
    state: State = None,
    stack: Stack = None,
    merge: Annotated[bool, typer.Option("--merge", help="Import even if the stack has tasks.")] = False,
    run_schedules: Annotated[
        bool, typer.Option("--run-schedules", help="No other stack runs its schedules, so do not suspend them.")
    ] = False,
    take_over: Annotated[
        bool,
        typer.Option("--take-over", help="The old stack has not run since the export, so all its work goes on here."),
    ] = False,
) -> None:
    """Add an export's data to a stack on either engine. It overwrites nothing, and can be run again.

    So that two stacks do not both answer, tasks under way are paused, unsent posts held back and schedules suspended.
    --run-schedules and --take-over lift that, also after an import without them.

    If the file has a record of over 64 MB, nothing is imported.
    """
    with administering(state, stack) as target, working("Importing") as count:
        from threadcrew_infra.exports import imported_schedules, imported_tasks, imported_triggers, transfer

        imported = transfer.import_into(
            target.archive(),
            target.deployment,
            file,
            merge=merge,
            run_schedules=run_schedules or take_over,
            take_over=take_over,
            count=count,
        )
        counts, items = imported.counts, imported.outline.items
        about_work = imported_schedules.summary(target.deployment, items)
        about_work += imported_tasks.summary(target.deployment, imported.outline.under_way)
        about_work += imported_triggers.summary(target.deployment, items)
        waiting = imported.held_back.conversations()
        transfer.carry_over_versions(target.deployment, items)
        unserved = transfer.unserved_installations(target.deployment, items)
    print(f"Added {counts[True]:,} records. The stack had {counts[False]:,} already, and keeps its own.")
    for line in about_work:
        print(line)
    if waiting:
        print(
            f"Conversations whose unsent posts or waiting messages are held back: {len(waiting):,}. Each is told. "
            "If the old stack has not run since the export, run this command again with --take-over."
        )
    if unserved:
        print(f"The apps of these installations are not configured here. Link them again: {', '.join(unserved)}.")
