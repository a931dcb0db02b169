"""An answer that would flood the chat is a beginning and a file."""

import pytest

from tests.fakes.models import Slowly
from threadcrew.delivery.filter import MOST_POSTS
from threadcrew.domain.messages.posts import Answer, Layout, Section
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.effects import FlushOutbox

LONG = "\n\n".join(f"Paragraph {n}. " + "word " * 90 + "end." for n in range(400))


class Killed(BaseException):
    pass


def in_posts(chat, count):
    words = 350 if chat.name == "discord" else 700
    return "\n\n".join(f"part {n} " + "word " * words + "end" for n in range(count))


def change_answer(crew, said, change):
    """Of the post that waits in the outbox."""
    (post,) = (
        each
        for each in crew.store.conversations.outbox(crew.task(said).address.conversation)
        if type(each.content) is Answer
    )
    batch = crew.store.batch(crew.deployment.clock())
    batch.put_outgoing(change(post))
    batch.commit()


def test_a_very_long_answer_is_a_short_beginning_and_a_file(crew, chat):
    crew.model.reply = LONG
    said = crew.tell(chat, "write")
    (beginning,) = filter(None, chat.texts(said))
    assert beginning.endswith("It begins:\n\n" + LONG[: LONG.index("\n\nParagraph 2.")])
    assert (chat.files, chat.statuses(said)[-1]) == ([(said.place, "answer.md", LONG.encode())], "done")


@pytest.mark.parametrize(("count", "posts", "files"), [(MOST_POSTS, MOST_POSTS, 0), (MOST_POSTS + 1, 1, 1)])
def test_the_limit_is_in_posts_of_the_platforms_own_size(crew, chat, count, posts, files):
    crew.model.reply = in_posts(chat, count)
    said = crew.tell(chat, "write")
    assert (len(list(filter(None, chat.texts(said)))), len(chat.files)) == (posts, files)


def test_the_mention_the_label_and_our_notes_stay_in_the_chat(crew, chat):
    label, note = phrase("task.label", bot="writer", step=1, steps=2), phrase("unread.type", name="a.bin")
    sections = Section(f"```\n{LONG}\n```", label), Section("", note)
    author = crew.task(crew.tell(chat, "hello")).author
    said = crew.tell(chat, "write", hold=FlushOutbox)
    change_answer(
        crew, said, lambda post: post.replace(content=post.content.replace(sections=sections, mention=author))
    )
    crew.settle()
    beginning, notes = [post for post in chat.posts if post.text][-2:]
    assert (author.id in beginning.markup, "writer" in beginning.text, len(beginning.code)) == (True, True, 1)
    assert ("a.bin" in notes.text, notes.code, len(chat.files)) == (True, [], 1)


def test_the_beginning_takes_the_place_of_a_preview_and_the_file_holds_no_secret(crew, chat):
    crew.model.reply = Slowly("Use ", 5, "this: ", 5, "xoxb-1234567890-abcdefghij\n\n", LONG)
    said = crew.tell(chat, "write")
    assert ["It begins:" in text for text in chat.texts(said) if text] == [True]
    assert [content for _, _, content in chat.files] == [f"Use this: [redacted]\n\n{LONG}".encode()]


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
@pytest.mark.parametrize("sent", ["posts", "files"])
def test_a_worker_that_is_killed_after_either_part_sends_each_once(crew, chat, sent):
    def die(_writes):
        if getattr(chat, sent):
            crew.table.before_write = lambda writes: None
            raise Killed

    crew.model.reply, crew.table.before_write = LONG, die
    with pytest.raises(Killed):
        crew.tell(chat, "write")
    crew.lose_everything_but_the_table()
    crew.wait(180)
    assert (len(chat.showing("It begins:")), len(chat.files), crew.unfinished()) == (1, 1, [])


def test_where_the_file_is_refused_the_whole_answer_follows_in_posts_each_once(crew, chat):
    crew.model.reply = in_posts(chat, 8)
    chat.fail("upload", chat.GONE)
    chat.fail("post", None, None, None, "429")
    said = crew.tell(chat, "write")
    crew.wait(60)
    _, note, *rest = chat.texts(said)
    assert ("whole answer follows" in note, "\n\n".join(rest)) == (True, crew.model.reply)
    assert (chat.files, chat.statuses(said)[-1]) == ([], "done")


def half_sent(crew, chat, reply, fault="429", **changes):
    """Two parts are out, and the third has met the fault. Then the stored post changes."""
    crew.model.reply = reply
    chat.fail("post", None, None, fault)
    said = crew.tell(chat, "write")
    change_answer(crew, said, lambda post: post.replace(**changes))
    crew.wait(120)
    return said


@pytest.mark.parametrize("count", [5, 9])
def test_plain_text_that_was_half_sent_without_a_layout_goes_on_from_its_next_part(crew, chat, count):
    whole = Answer("concierge", (Section(in_posts(chat, count)),))
    said = half_sent(crew, chat, in_posts(chat, 5), layout=None, content=whole)
    assert ("\n\n".join(chat.texts(said)), chat.files) == (whole.text, [])


@pytest.mark.parametrize("layout", [None, Layout("of another release")])
@pytest.mark.parametrize(("fault", "posted"), [("429", 2), ("lost", 3)])
def test_a_half_sent_answer_that_may_be_cut_otherwise_now_is_attached_whole(crew, chat, layout, fault, posted):
    reply = in_posts(chat, 5) + "\n\n$$\na\n=\nb\n$$"
    said = half_sent(crew, chat, reply, fault, layout=layout)
    *earlier, note = filter(None, chat.texts(said))
    assert ([int(text.split()[1]) for text in earlier], "interrupted" in note) == (list(range(posted)), True)
    assert (chat.files, crew.unfinished()) == ([(said.place, "answer.md", reply.encode())], [])
