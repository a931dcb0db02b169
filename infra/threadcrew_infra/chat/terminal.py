"""The prompt of `threadcrew chat`, and how it and `ask` print answers."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from threadcrew_infra.chat.attachments import Attached
from threadcrew_infra.chat.client import Client, Message
from threadcrew_infra.progress import awaited


def example_request(bots: list[str]) -> str:
    return "".join(f"@{bot} " for bot in bots[:2]) + "Why do teams hold retrospectives?"


def ask(client: Client, text: str, files: Sequence[Attached] = ()) -> bool:
    """Sends a request and prints the answers. Returns whether it succeeded. Ctrl-C stops its task."""
    tasks = {client.send(text, files)}
    try:
        return _show(client, tasks)
    except KeyboardInterrupt:
        _show(client, tasks, stopping=True)
        return False


def chat(client: Client) -> None:
    prompt = ""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and history)
        print(
            "Type a request. `@name` picks a bot, and several names make a chain. Ctrl-C stops a task, Ctrl-D leaves."
        )
        prompt = "you> "
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if text := input(prompt).strip():
                ask(client, text)
    print()


def _show(client: Client, tasks: set[str], *, stopping: bool = False) -> bool:
    from rich.console import Console

    console, ended_well = Console(), True
    if stopping:
        tasks |= {client.send(f"stop {task}") for task in tasks}
    for message in awaited("Working", client.follow(tasks)):
        if statuses := message["statuses"]:
            ended_well = ended_well and statuses[-1] not in ("failed", "stopped")
            if stopping and statuses[1:][-1:] == ["received"]:  # a task that a "yes" has just resumed
                tasks.add(client.send(f"stop {message['task']}"))
        elif message["card"] == "room":
            continue
        elif console.is_terminal:
            from threadcrew_infra.chat.styled_text import rendered  # piped output needs no parser

            console.print(rendered(_text(client, message), console.width), end="\n\n", soft_wrap=True)
        else:
            print(_text(client, message), end="\n\n", flush=True)
    return ended_well


def _text(client: Client, message: Message) -> str:
    files = [f"{file['name']}: {client.address_of(message, file)}" for file in message["files"]]
    # A schedule's buttons cannot be typed without its id, which the text explains.
    typable = (button for button in message["buttons"] if not button["value"].startswith("schedules_"))
    choices = " | ".join(button["label"].lower() for button in typable)
    return "\n\n".join(filter(None, [message["text"], *files, choices and f"[{choices}]"]))
