"""`threadcrew audit` and `redrive`."""

import time
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.task.effects import FlushOutbox
from threadcrew_infra.commands import listings
from threadcrew_infra.commands.options import Json, Limit, Moment, Stack, State, Url, address, administering, connected
from threadcrew_infra.commands.tasks import task_named
from threadcrew_infra.operations import queries
from threadcrew_infra.operations.queries import QUERIES
from threadcrew_infra.operations.traces import details
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

if TYPE_CHECKING:
    from threadcrew_infra.administration import Administration

_QUERIED_S = 7 * 24 * 3600

app = typer.Typer()


@app.command()
def audit(
    task: Annotated[
        str | None, typer.Option("--task", "--link", metavar="ID|LINK", help="Only the events of this task or message.")
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="ID", help="Only events by or about this person.")] = None,
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Only the events of this bot.")] = None,
    since: Moment = None,
    until: Moment = None,
    query: Annotated[str | None, typer.Option(metavar="NAME", help=f"A saved query: {', '.join(QUERIES)}.")] = None,
    limit: Limit = 100,
    state: State = None,
    stack: Stack = None,
    url: Url = None,
    as_json: Json = False,
) -> None:
    """Show the latest audit events that match, oldest first. Or run a saved query, by default over seven days.

    A message's link and a saved query need --stack or --state. The query task-story needs --task.
    """
    if query and (query := query.lower()) not in QUERIES:
        raise Problem(f"There is no such query. Name one of: {', '.join(QUERIES)}.")
    if query and (person or bot or bool(task) == bool(QUERIES[query].events)):
        raise Problem("A saved query takes --since, --until and --limit. Only task-story takes --task, and needs it.")
    if query and address(state, stack, url):
        raise Problem("A saved query reads the stack's logs, so it needs --state or --stack.")
    end = time.time() + 60 if until is None else until  # the functions' clocks may be ahead of this one
    start = since if since is not None else max(end - _QUERIED_S, 0) if query else 0
    if start > end:
        raise Problem("--since is later than --until. Swap them.")
    task = task and task_named(task, state, stack, url)
    if query:
        with administering(state, stack) as target, working("Running the query"):
            queried = _run(target, QUERIES[query], task or "", start, end, limit)
        return _print_rows(queried, as_json=as_json)
    with connected(state, stack, url) as api, working("Reading the audit log"):
        matching = api.pages("/audit", "events", task=task, person=person, bot=bot, since=start, until=until, limit=100)
        found = msgspec.convert(list(islice(matching, limit))[::-1], list[AuditEvent])
    if as_json:
        return listings.as_json(events=found)
    rows = [
        (listings.local_time(event.at), event.task or event.conversation, event.author, event.event, details(event))
        for event in found
    ]
    return listings.columns([("TIME", "ABOUT", "AUTHOR", "EVENT", ""), *rows]) if rows else print("No event matches.")


@app.command()
def redrive(state: State = None, stack: Stack = None, as_json: Json = False) -> None:
    """Retry the posts that are stuck.

    On AWS this also stores the events that failed, and exits with 1 if any fails again.
    """
    waiting = dict[str, int]()
    with administering(state, stack) as target, working("Retrying"):
        for conversation in target.stuck_conversations():
            if conversation not in waiting:
                waiting[conversation] = len(target.store.conversations.outbox(conversation))
                target.deployment.signals.send(FlushOutbox(conversation))
        events = Counter(target.retry_events())
    if as_json:
        listings.as_json(unsent_posts=waiting, stored_events=events[True], unstored_events=events[False])
    else:
        _print_stuck(waiting)
        if events[True]:
            print(f"Events that are stored now: {events[True]}.")
        if events[False]:
            print(f"Events that failed again, and are kept: {events[False]}. See {target.log_place}.")
    if events[False]:
        raise typer.Exit(1)


def _print_stuck(waiting: dict[str, int]) -> None:
    if not waiting:
        return print("No post is stuck.")
    listings.columns([("CONVERSATION", "UNSENT POSTS"), *waiting.items()])
    return print("Each is tried again within five minutes.")


def _run(
    stack: "Administration", query: queries.Query, task: str, since: float, until: float, limit: int
) -> list[dict[str, Any]]:
    from threadcrew_infra.cloud.administration import AwsAdministration

    if stack.is_local or not isinstance(stack, AwsAdministration):
        return query.over(reversed(list(stack.store.audit.between(since, until))), task)[:limit]
    return queries.in_insights(stack["logs"], stack.resources["Logs"], query.text(task), since, until, limit)


def _print_rows(rows: list[dict[str, Any]], *, as_json: bool) -> None:
    if as_json:
        return listings.as_json(rows=rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines: list[list[object]] = [[name.upper() for name in names], *([row.get(name) for name in names] for row in rows)]
    return listings.columns(lines) if rows else print("No event matches.")
