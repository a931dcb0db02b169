"""Measures how much memory a large file adds to each function that moves it.

Each figure is a worker's peak resident size less its size before, on a stack that was warmed with small files. 100 MB
goes from Slack through a host and back behind a link, and each platform is then sent the largest upload that it takes.
The model function gets a 100 MB log, of which it keeps the two ends, and the largest PDF that it sends whole.

The page cache of the deliver function's temporary file is not counted.
"""

import hashlib
import random
from contextlib import redirect_stdout

from tests.bench import memory
from tests.documents import saved
from tests.downloads import GET, links_in
from tests.fakes.chat import Sent
from tests.machine import Machine
from tests.stack import Stack, until
from threadcrew.domain.files.file import MAX_FILE_BYTES, MB
from threadcrew.files.model_inputs import MOST_MEDIA_BYTES
from threadcrew.platforms import PLATFORMS

TARGET_MB = 50
SMALL = 1000


def _ask(stack, chat, words, *files):
    said = stack.tell(chat, words, files=files)
    assert stack.outcome(chat, said) == "done", chat.texts(said)
    return said


def _through_a_host(stack, size):
    """From Slack to an agent, and back."""
    file = Sent("in.bin", random.Random(0).randbytes(size), "application/zip")
    said = _ask(stack, stack.slack, '@coder do cp "$FILE1" "$OUT"', file)
    post = next((post for post in stack.slack.posts if post.place == said.place and GET in post.buttons), None)
    back = _download(stack, post) if post else stack.slack.files.pop()[2]
    assert hashlib.sha256(back).digest() == hashlib.sha256(file.content).digest()


def _download(stack, post):
    stack.deliver(stack.slack, stack.slack.press(post, post.buttons[GET]))
    (link,) = until(lambda: links_in(text for _, text in stack.slack.ephemeral_messages))
    return stack.http.get(stack.url + link, follow_redirects=True).content


def _posted(stack, chat, size):
    _ask(stack, chat, f'@coder do head -c {size} /dev/urandom > "$OUT/made.bin"')
    assert len(until(lambda: chat.files).pop()[2]) == size


def _text(size):
    return b"FIRST\n" + (b"a line of a log\n" * (size // 16))[: size - 10] + b"LAST"


def _pdf(size):
    """A real one, which a comment before a copy of its last lines brings up to the size."""
    pdf = saved("lease.pdf")
    ending = b"\n" + pdf[pdf.rindex(b"startxref") :]
    return pdf + b"%" * (size - len(pdf) - len(ending)) + ending


def _to_the_model(stack, content):
    _ask(stack, stack.slack, "@writer read this", Sent("file", content))
    call = stack.model.calls.pop()
    assert ("FIRST" in call.user and "LAST" in call.user) or list(map(len, call.media)) == [len(content)]
    stack.models.requests.clear()


def _rows(stack, machine):
    chats = stack.slack, stack.telegram, stack.discord
    _through_a_host(stack, SMALL)
    for chat in chats:
        _posted(stack, chat, SMALL)
    for content in (_text(SMALL), _pdf(SMALL)):
        _to_the_model(stack, content)
    worker, hosts, deliver, model = (
        memory.Growth(lambda name=name: memory.workers(stack, name))
        for name in ("Courier", "Hosts", "Deliver", "Model")
    )
    host = memory.Growth(lambda: [machine.process.pid])

    _through_a_host(stack, MAX_FILE_BYTES)
    yield "100 MB file adds to the platform worker, MB", worker.so_far(), TARGET_MB, "Slack to S3"
    yield "  to hosts", hosts.so_far(), TARGET_MB, "a host's upload to S3"
    yield "  to the host's own program", host.so_far(), None, "both ways"
    for chat in chats:
        _posted(stack, chat, PLATFORMS[chat.name].largest_upload)
    sizes = ", ".join(f"{PLATFORMS[chat.name].largest_upload / MB:.0f} MB to {chat.name.title()}" for chat in chats)
    yield "  to deliver", deliver.so_far(), TARGET_MB, f"a link for it, then {sizes}"
    _to_the_model(stack, _text(MAX_FILE_BYTES))
    yield "  to model", model.so_far(), TARGET_MB, "text, of which it is shown the two ends"
    _to_the_model(stack, _pdf(MOST_MEDIA_BYTES))
    yield f"{MOST_MEDIA_BYTES // MB} MB PDF adds to model, MB", model.so_far(), None, "the most that a model is sent"
    yield "  model memory with it, MB", memory.peak(stack, "Model"), 512, ""


def measure(folder):
    """On a stack of its own, because a process's peak never falls."""
    with redirect_stdout(None), Stack(folder, "emulated") as stack:  # a machine prints its log
        stack.start()
        with Machine(stack, folder / "machine", direct=True) as machine:
            machine.start()
            return list(_rows(stack, machine))
