"""Software is not published if its words may come from other conversations."""

import pytest

from tests.builds import contracted
from tests.fakes.models import Use


@pytest.mark.parametrize(("reader", "mode"), [("report", "package"), ("request", "package"), ("", "publication")])
def test_what_has_read_another_room_is_not_published(crew, chat, host, report, ask, reader, mode):
    host.builds = host.builds.replace(publishes=True)
    host.sync()
    elsewhere = crew.tell(chat, "OUR-PRICES", "bob", mention=False, room="C0RANDOM")
    crew.clock.now += 2
    crew.model.queue("researcher", *[Use("read_room", room="random")] * (reader == "report"), "Found.")
    words = f"build this, with {chat.link(elsewhere) if reader == 'request' else 'care'}"
    said, post = ask(report()[0], contracted(mode="publication"), words=words)
    assert (crew.task(said).intent.mode, "not published" in post.text) == (mode, bool(reader))
