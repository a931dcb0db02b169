"""What every platform's adapter must do. A new platform needs a fixture of its name, and passes all of this."""

import re

import pytest

from tests.markdown_cases import AS_WRITTEN, WIDE_TABLE, WIDE_TABLE_CELLS
from threadcrew.domain.task.effects import Dispatch
from threadcrew.platforms import EXTERNAL, PLATFORMS


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=EXTERNAL)
def chat(request):
    return request.getfixturevalue(request.param)


def test_a_message_is_answered_in_its_own_conversation(crew, platform):
    first, second = crew.tell(platform, "about apricots"), crew.tell(platform, "about barges")
    assert platform.texts(first) == ["concierge answers: about apricots"]
    assert platform.texts(second) == ["concierge answers: about barges"]
    assert len(platform.posts) == 2


def test_the_model_gets_the_text_as_it_was_typed(crew, platform):
    text = "is 1 < 2 && \"b\" > 'a'? 🎉 你好\n\n    indented &amp; *starred*"
    crew.tell(platform, text)
    assert crew.model.calls[0].request == text


def test_the_prompt_names_the_platform_and_the_author(crew, platform):
    crew.tell(platform, "hello")
    assert PLATFORMS[platform.name].title in crew.model.calls[0].system
    assert 'The request is by "Alice"' in crew.model.calls[0].user


def test_a_forged_request_is_refused_and_stores_nothing(crew, platform):
    before = dict(crew.table.rows)
    assert crew.deliver(platform, platform.say("hello"), secret="wrong") == 401
    assert crew.table.rows == before


def test_a_request_without_credentials_is_refused(crew, platform):
    path, _, body = platform.webhook(platform.say("hello").body)
    assert crew.request(path, {}, body)[0] == 401


def test_a_body_over_one_megabyte_gets_413(crew, platform):
    assert crew.deliver(platform, platform.say("x" * 1024 * 1024)) == 413


def test_every_redelivery_is_acknowledged_and_answered_once(crew, platform):
    said = platform.say("hello")
    for hold in (object, Dispatch, (), ()):  # before its task starts, while it runs, and after it has ended
        assert crew.deliver(platform, said) == 200
        crew.settle(hold)
    assert len(crew.model.calls) == len(platform.posts) == 1


def test_a_request_shows_received_and_then_done(crew, platform):
    said = crew.tell(platform, "hello", hold=Dispatch)
    assert platform.statuses(said) == ["received"]
    crew.settle()
    assert platform.statuses(said) == ["received", "done"]


def test_a_refused_request_shows_failed(crew, platform):
    assert platform.statuses(crew.tell(platform, "@nobody hello")) == ["failed"]


def test_a_stopped_request_shows_stopped(crew, platform):
    said = crew.tell(platform, "hello", hold=Dispatch)
    crew.tell(platform, "stop", after=said)
    assert platform.statuses(said)[:2] == ["received", "stopped"]


def test_a_long_answer_arrives_whole_and_in_order(crew, platform):
    crew.model.reply = "\n\n".join(f"Paragraph {n}: " + "很长的句子 👩‍👩‍👧 and <so> on. " * 12 for n in range(30))
    said = crew.tell(platform, "go on and on")
    assert re.findall(r"Paragraph (\d+)", "".join(platform.texts(said))) == [str(n) for n in range(30)]


def test_code_stays_code_on_both_sides_of_a_cut(crew, platform):
    lines = [f"    if a < {n} and b & MASK: print('<row {n}>')" for n in range(200)]
    crew.model.reply = "Here:\n\n```python\n" + "\n".join(lines) + "\n```"
    crew.tell(platform, "print it")
    assert [line for post in platform.posts for block in post.code for line in block.split("\n")] == lines


def test_no_link_is_cut(crew, platform):
    urls = [f"https://example.com/{n}/__init__.py?a=1&b={'x' * 25}" for n in range(105)]
    crew.model.reply = " ".join(f"[the page number {n}]({url})" for n, url in enumerate(urls))
    crew.tell(platform, "list them")
    assert [link for post in platform.posts for link in post.links] == urls


def test_stray_markup_is_shown_as_written(crew, platform):
    crew.model.reply = "12 * 4 = 48 (approx.)! Set seat_count so that x < 50 & y > 2, </b> or <a href=x>."
    assert platform.texts(crew.tell(platform, "how many?")) == [crew.model.reply]


def test_paths_prices_and_placeholders_are_shown_as_written(crew, platform):
    crew.model.reply = "\n\n".join([AS_WRITTEN["windows paths"], AS_WRITTEN["prices"], "Use xoxb-your-bot-token."])
    assert platform.texts(crew.tell(platform, "where?")) == [crew.model.reply]


def test_a_formula_keeps_every_sign(crew, chat):
    crew.model.reply = "So:\n$$\na_1 * b_1\n=\nc\n- d\n$$"
    crew.tell(chat, "solve it")
    assert chat.posts[0].code == ["a_1 * b_1\n=\nc\n- d"]


@pytest.mark.parametrize(("written", "shown"), [("111", "123"), ("321", "321")])
def test_a_list_has_the_numbers_that_were_meant(crew, chat, written, shown):
    crew.model.reply = "\n".join(f"{number}. step" for number in written)
    assert chat.texts(crew.tell(chat, "how?")) == ["\n".join(f"{number}. step" for number in shown)]


def test_an_address_ends_where_chinese_goes_on(crew, chat):
    crew.model.reply = "详见https://example.com/docs查看，然后重启。"
    assert (chat.texts(crew.tell(chat, "哪里？")), chat.posts[0].links) == (
        [crew.model.reply],
        ["https://example.com/docs"],
    )


def test_a_wide_table_keeps_every_cell_and_needs_no_wide_screen(crew, chat):
    crew.model.reply = WIDE_TABLE
    (text,) = chat.texts(crew.tell(chat, "compare them"))
    assert [cell for cell in WIDE_TABLE_CELLS if cell not in text] == []
    assert ("Monthly price: $50" in text, chat.posts[0].code) == (True, [])


@pytest.mark.parametrize("ping", ["<!channel>", "<!here|here>", "<!everyone>", "<!subteam^S1>", "@everyone", "@here"])
def test_a_model_cannot_ping_everyone(crew, platform, ping):
    crew.model.reply = f"Attention {ping}, it is out."
    crew.tell(platform, "announce it")
    (post,) = platform.posts
    assert "it is out" in post.text
    assert not re.search(r"<!|@(channel|here|everyone)", post.markup)


def test_reasoning_and_secrets_never_reach_the_chat(crew, platform):
    crew.model.reply = "<think>PRIVATE</think>Use xoxb-123456789-abcdefghijkl or sk-ant-api03-Abcdefghijklmnopqrstuv"
    assert platform.texts(crew.tell(platform, "which key?")) == ["Use [redacted] or [redacted]"]


def test_a_follow_up_sees_its_conversation_and_no_other(crew, platform):
    first = crew.tell(platform, "my project is marmalade")
    crew.tell(platform, "what is my project?")
    crew.tell(platform, "what is my project?", after=first)
    assert ["marmalade" in call.user for call in crew.model.calls] == [True, False, True]
