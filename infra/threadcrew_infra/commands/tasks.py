from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from threadcrew.domain.audit import AuditEvent
from threadcrew_infra.api import Denied
from threadcrew_infra.commands import listings, options, summary
from threadcrew_infra.commands.options import Json, Limit, Stack, State, Url, administering, connected
from threadcrew_infra.operations import traces
from threadcrew_infra.problem import Problem
from threadcrew_infra.progress import working

Named = Annotated[str, typer.Argument(metavar="TASK", help="A task's id, or the link to its message.")]

app = typer.Typer(help="See, stop and continue tasks.", no_args_is_help=True)


@app.command("list")
def list_command(
    state: State = None,
    stack: Stack = None,
    url: Url = None,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="Leave out those that have ended.")] = False,
    limit: Limit = 30,
    as_json: Json = False,
) -> None:
    """List the unfinished tasks, and then those that ended last."""
    with connected(state, stack, url) as api, working("Reading tasks"):
        listed = api.pages("/tasks", "tasks", state="unfinished" if unfinished else None, limit=min(limit, 100))
        found = list(islice(listed, limit))
    if as_json:
        return listings.as_json(tasks=list(map(_summary, found)))
    return listings.columns([("TASK", "STATE", "RECEIVED", "AUTHOR", "BOTS", "CONVERSATION"), *map(_row, found)])


app.command("summary")(summary.summarise)


@app.command()
def show(task: Named, state: State = None, stack: Stack = None, url: Url = None, as_json: Json = False) -> None:
    """Show a task's state, why it is paused, its unsent posts and its timeline."""
    story = _call_task("GET", "", task, state, stack, url)
    found, events = story["task"], msgspec.convert(story["events"], list[AuditEvent])
    if as_json:
        return listings.as_json(task=_summary(found), unsent_posts=story["unsent_posts"], events=events)
    heading = {
        "Task": f"{found['id']}, {_state(found)}",
        "Because": found["reason"],
        "Author": f"{found['authors_name']} ({found['author']})",
        "Where": found["conversation"],
        "Received": listings.local_time(found["received_at"]),
        "Bots": f"{_bots(found)} ({found['route']})" if found["steps"] else found["route"],
        "Unsent posts": story["unsent_posts"],
    }
    listings.columns((name, value) for name, value in heading.items() if value)
    if question := story["question"]:
        print("", *map(listings.plain, question["text"].split("\n")), sep="\n")
    print()
    return listings.columns(traces.timeline(events))


@app.command()
def stop(task: Named, state: State = None, stack: Stack = None, url: Url = None) -> None:
    """Stop a task, and say so in its conversation."""
    print("Task {id} is {state}.".format_map(_call_task("POST", "/stop", task, state, stack, url)["task"]))


@app.command("continue")
def continue_command(task: Named, state: State = None, stack: Stack = None, url: Url = None) -> None:
    """Continue a paused task, and say so in its conversation."""
    print("Task {id} is {state}.".format_map(_call_task("POST", "/continue", task, state, stack, url)["task"]))


def task_named(named: str, state: Path | None, stack: str | None, url: str | None) -> str:
    """Resolves a task's id or link. A link is resolved here, since the API cannot read platforms' tokens."""
    if task := traces.as_id(named):
        return task
    if options.address(state, stack, url):
        raise Problem("Give a task's id. A link works only with --state or --stack.")
    with administering(state, stack) as target:
        return traces.task_named(target.deployment, named)


def _call_task(method: str, action: str, named: str, state: Path | None, stack: str | None, url: str | None) -> Any:
    task = task_named(named, state, stack, url)
    with connected(state, stack, url) as api:
        try:
            return api.call(method, f"/tasks/{task}{action}")
        except Denied as denied:
            if denied.code != "no_such_task":
                raise
    raise Problem(
        "There is no such task: the message never arrived, was not for the bot, or is older than what is kept. "
        f"{options.command_for('doctor', state, stack)} checks that messages can arrive."
    )


def _summary(task: dict[str, Any]) -> dict[str, object]:
    fields = ("id", "state", "reason", "received_at", "author", "conversation", "route", "finished_steps")
    return {name: task[name] for name in fields} | {"bots": [step["bot"] for step in task["steps"]]}


def _row(task: dict[str, Any]) -> tuple[str, ...]:
    received = listings.local_time(task["received_at"])
    return task["id"], _state(task), received, task["authors_name"], _bots(task), task["conversation"]


def _state(task: dict[str, Any]) -> str:
    return "done, report failed" if task["lacks_report"] else str(task["state"])


def _bots(task: dict[str, Any]) -> str:
    working = [step for step in task["steps"] if step["role"] == "work"]
    return " → ".join(step["bot"] for step in working or task["steps"])
