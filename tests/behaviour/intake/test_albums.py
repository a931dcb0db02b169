"""Telegram delivers an album one file at a time, with no mark at its end."""

from itertools import permutations

import pytest

from tests.fakes.chat import Sent
from tests.fakes.files import png
from tests.fakes.telegram import FORUM, GROUP, PEOPLE
from threadcrew.domain.task.effects import Assemble, Dispatch, Gather, Start
from threadcrew.files import storage

PHOTOS = tuple(map(png, ("red", "green", "blue")))


def album(telegram, room, captioned=0, *, mention=True, caption="which is best?", **more):
    return [
        telegram.say(
            caption if n == captioned else "",
            room=room,
            mention=mention and n == captioned,
            files=[Sent("", photo, "image/jpeg")],
            media_group_id="139",
            **more,
        )
        for n, photo in enumerate(PHOTOS)
    ]


def send(crew, telegram, parts):
    assert [crew.deliver(telegram, part) for part in parts] == [200] * len(parts)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_album_is_one_request_in_whatever_order_and_however_often_it_comes(crew, telegram, order):
    parts = album(telegram, PEOPLE["alice"])
    for _ in range(2):
        send(crew, telegram, [parts[n] for n in order * 2])
        crew.wait(60)
    (call,) = crew.model.calls
    assert (call.request, call.media, len(telegram.posts)) == ("which is best?", PHOTOS, 1)


@pytest.mark.parametrize("captioned", [0, 2])
def test_a_mention_on_any_part_brings_all_of_them(crew, telegram, captioned):
    send(crew, telegram, album(telegram, GROUP, captioned))
    crew.settle()
    assert [call.media for call in crew.model.calls] == [PHOTOS]


def test_an_album_that_mentions_nobody_gets_no_answer(crew, telegram):
    send(crew, telegram, album(telegram, FORUM, mention=False)[:1])
    crew.wait(60)
    assert (crew.model.calls, telegram.posts, crew.unfinished()) == ([], [], [])


def test_an_album_is_answered_though_its_platform_worker_never_came(crew, telegram):
    send(crew, telegram, album(telegram, PEOPLE["alice"]))
    assert [type(signal) for signal in crew.signals] == [Assemble]
    crew.lose_everything_but_the_table()
    crew.wait(120)
    assert [call.media for call in crew.model.calls] == [PHOTOS]


def test_a_part_that_comes_after_the_answer_is_not_lost(crew, telegram):
    *early, late = album(telegram, PEOPLE["alice"])
    for parts in (early, [late]):
        send(crew, telegram, parts)
        crew.wait(60)
    assert [call.media for call in crew.model.calls] == [PHOTOS[:2], PHOTOS[2:]]


def test_an_album_waits_no_longer_than_half_a_second(crew, telegram):
    send(crew, telegram, album(telegram, PEOPLE["alice"]))
    sent_at = crew.clock.now
    crew.settle(hold=Gather)
    assert [type(signal) for signal in crew.signals] == [Gather]
    assert crew.clock.now - sent_at < 0.5


@pytest.mark.parametrize("room", [PEOPLE["alice"], GROUP])
@pytest.mark.parametrize("hold", [Start, Gather])
def test_slow_parts_join_until_a_model_is_asked_and_each_only_once(crew, telegram, room, hold):
    parts = album(telegram, room)
    for count in (1, 2, 3):
        send(crew, telegram, parts[:count])
        crew.settle(hold=hold)
        crew.clock.sleep(1.2)
    crew.wait(60)
    assert ([call.media for call in crew.model.calls], len(telegram.posts)) == ([PHOTOS], 1)


def send_slowly(crew, telegram, parts):
    for part in parts:
        send(crew, telegram, [part])
        crew.settle(hold=Gather)
        crew.clock.sleep(0.6)
    crew.wait(60)


@pytest.mark.parametrize("room", [PEOPLE["alice"], GROUP])
def test_a_slow_caption_asks_the_bot_that_it_names_about_the_whole_album(crew, telegram, room):
    send_slowly(crew, telegram, album(telegram, room, 2, caption="@writer compare"))
    assert [(call.bot, call.request, call.media) for call in crew.model.calls] == [("writer", "compare", PHOTOS)]
    assert crew.unfinished() == []


@pytest.mark.parametrize("room", [PEOPLE["alice"], GROUP])
def test_a_slow_album_in_reply_to_the_bot_gets_one_answer(crew, telegram, room):
    crew.tell(telegram, "hello", room=room)
    send_slowly(crew, telegram, album(telegram, room, mention=False, quoting=telegram.posts[0]))
    assert [call.media for call in crew.model.calls[1:]] == [PHOTOS]


def test_a_fetch_that_was_taken_back_does_not_hide_the_file_of_its_successor(crew, telegram, monkeypatch):
    first, *rest = album(telegram, PEOPLE["alice"])

    def keep_late(deployment, file, chunks, keep=storage.keep):
        def slowly():
            crew.settle()
            yield from chunks

        monkeypatch.undo()
        send(crew, telegram, rest)
        crew.wait(1, hold=Dispatch)
        return keep(deployment, file, slowly())

    monkeypatch.setattr(storage, "keep", keep_late)
    send(crew, telegram, [first])
    crew.wait(120)
    assert [call.media for call in crew.model.calls] == [PHOTOS]


def test_a_part_that_comes_again_while_its_album_waits_for_the_turn_is_there_once(crew, telegram):
    parts = album(telegram, PEOPLE["alice"])
    for _ in range(2):
        send(crew, telegram, parts)
        crew.settle(hold=Start)
    assert len(crew.store.tasks.request_of(crew.task(parts[0])).attachments) == 3


def test_quoting_one_part_of_an_album_brings_all_of_it(crew, telegram):
    parts = album(telegram, GROUP, mention=False)
    send(crew, telegram, parts)
    crew.settle()
    crew.tell(telegram, "what is this?", room=GROUP, quoting=parts[1])
    assert [call.media for call in crew.model.calls] == [PHOTOS]


def test_a_reply_to_a_photo_in_another_topic_brings_it(crew, telegram):
    elsewhere = album(telegram, FORUM)[0].body["message"]
    crew.tell(telegram, "what is this?", external_reply={"origin": {"type": "user"}, "photo": elsewhere["photo"]})
    assert [call.media for call in crew.model.calls] == [PHOTOS[:1]]
