"""What only Discord does with messages: threads that hang under them, pings and files."""

import re

import pytest

from tests.behaviour.platforms.discord.acting import hear, use
from tests.downloads import behind, link_for
from tests.fakes import discord as fake
from tests.fakes.chat import Sent
from tests.fakes.discord import PEOPLE, STAFF
from tests.fakes.host import FakeHost


def test_only_mentions_and_replies_to_us_are_for_us(crew, discord):
    root = crew.tell(discord, "@writer a poem")
    crew.tell(discord, "nice", after=root, mention=False)
    crew.tell(discord, "you asked?", "bob", root, mention=False, quoting=root)
    crew.tell(discord, "shorter", "bob", root, mention=False, quoting=discord.posts[0])
    assert discord.texts(root) == ["writer answers: a poem", "writer answers: shorter"]
    assert "nice" in crew.model.calls[-1].user


def test_another_bot_is_never_answered(crew, discord):
    said = discord.say("hello")
    said.body["d"]["author"] |= {"bot": True}
    hear(crew, discord, said)
    assert discord.posts == []


def test_the_preview_of_a_link_is_no_edit(crew, discord):
    said = crew.tell(discord, "see marmalade", thread=False)
    update = discord.edit(said, "")
    update["d"]["edited_timestamp"] = None
    crew.model.reply = "noted"
    hear(crew, discord, update)
    crew.tell(discord, "well?", thread=False)
    assert re.search('<message from="Alice".*>\nsee marmalade', crew.model.calls[-1].user)


def test_a_thread_sees_the_message_that_it_hangs_under_and_its_files(crew, discord):
    notes = Sent("notes.txt", b"quinces are in")
    root = discord.say("my project is marmalade", "bob", thread=False, mention=False, files=[notes])
    crew.tell(discord, "what is this about?", after=discord.thread_under(root))
    assert all(word in crew.model.calls[0].user for word in ("marmalade", "quinces are in"))


def test_a_thread_under_an_answer_goes_on_with_that_answers_bot(crew, discord):
    crew.tell(discord, "@writer about marmalade", thread=False)
    crew.tell(discord, "shorter", "bob", discord.thread_under(discord.posts[0]))
    assert crew.model.bots == ["writer", "writer"]
    assert "writer answers: about marmalade" in crew.model.calls[1].user


def test_a_mention_is_answered_even_without_the_permission_to_read_the_history(crew, discord):
    discord.denied = fake.READ_HISTORY
    assert discord.texts(crew.tell(discord, "hello")) == ["concierge answers: hello"]


def test_a_model_can_ping_nobody_whom_the_request_does_not_name_not_even_by_an_edit(crew, discord):
    crew.model.reply = f"@everyone @here <@&{STAFF}> <@{PEOPLE['bob']}> `<@{PEOPLE['bob']}> @everyone`"
    crew.tell(discord, "@writer @editor announce it")
    use(crew, discord, f"ask tell {crew.model.reply.replace(PEOPLE['bob'], PEOPLE['carol'])}")
    assert any(post.versions for post in discord.posts)
    assert set(discord.pinged) <= {PEOPLE["alice"]}


@pytest.mark.parametrize("wait_s", [10, 600], ids=["at once", "after the nonce has expired"])
def test_a_post_whose_response_is_lost_is_not_made_again(crew, discord, wait_s):
    discord.fail("post", "lost")
    said = crew.tell(discord, "hello")
    crew.lose_everything_but_the_table()
    crew.clock.now += wait_s
    crew.wait(120)
    assert discord.texts(said) == ["concierge answers: hello"]


def test_where_we_cannot_look_the_nonce_keeps_a_post_from_being_made_again(crew, discord):
    discord.fail("post", "lost")
    discord.fail("look", "Missing Access")
    said = crew.tell(discord, "hello", thread=False)
    crew.wait(10)
    assert (discord.calls.count("create_message"), discord.texts(said)) == (2, ["concierge answers: hello"])


def test_an_earlier_post_with_the_same_words_is_not_taken_for_one_that_was_cut_off(crew, discord):
    crew.model.reply = "noted"
    root = crew.tell(discord, "one")
    discord.fail("post", "cut")
    crew.tell(discord, "two", after=root)
    crew.wait(10)
    assert discord.texts(root) == ["noted", "noted"]


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("[the docs](https://e.com/a_b)", "the docs"),
        ("[seat_count [1]](https://e.com/a_b)", "seat_count [1] (https://e.com/a_b)"),
        ("[party 🎉](https://e.com/a_b)", "party 🎉 (https://e.com/a_b)"),
        ("https://e.com/a_b", "https://e.com/a_b"),
    ],
)
def test_a_link_is_shown_without_stray_markup(crew, discord, markdown, shown):
    crew.model.reply = markdown
    crew.tell(discord, "where?")
    assert (discord.posts[0].text, discord.posts[0].links) == (shown, ["https://e.com/a_b"])


def test_a_marker_inside_code_does_not_end_the_style_around_it(crew, discord):
    crew.model.reply = "Pass **`**kwargs`** on, as in `a_b`."
    assert discord.texts(crew.tell(discord, "how?")) == ["Pass **kwargs on, as in a_b."]


def test_a_file_is_fetched_only_from_discord(crew, discord):
    said = discord.say("sum it up", files=[Sent("notes.txt", b"quinces are in")])
    file = said.body["d"]["attachments"][0]
    file["url"] = file["url"].replace("127.0.0.1", "localhost")
    hear(crew, discord, said)
    assert "download" not in discord.calls
    assert "notes.txt" in discord.texts(said)[0]


@pytest.mark.parametrize("excess", [0, 1])
def test_a_file_over_ten_megabytes_gets_a_button_without_being_tried(crew, discord, excess):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"]}})
    host = FakeHost(crew, bots=("coder",))
    host.pair()
    host.connect()
    crew.tell(discord, "@coder a big file")
    host.finish(files=(host.keep("big.bin", bytes(fake.LARGEST_FILE + excess)).file,))
    assert [len(content) for *_, content in discord.files] == [fake.LARGEST_FILE] * (1 - excess)
    assert (discord.calls.count("upload"), sum(len(post.buttons) for post in discord.posts)) == (1 - excess, excess)


def test_without_the_permission_to_attach_a_file_gets_a_button(crew, discord):
    discord.denied, crew.model.reply = fake.ATTACH, '<attach name="notes.txt">\nquinces\n</attach>'
    crew.tell(discord, "a file")
    (post,) = discord.posts
    assert behind(crew, link_for(crew, discord, post)) == b"quinces\n"
