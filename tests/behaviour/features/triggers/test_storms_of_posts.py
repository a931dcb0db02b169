from collections import Counter

from tests.behaviour.features.triggers.test_messages import APPS, hear, on_messages
from tests.triggers import outcomes
from threadcrew.domain.triggers.chains import LONGEST_CHAIN


def test_an_apps_posts_with_the_same_key_are_answered_in_the_first_ones_thread(crew, chat):
    crew.configure(triggers={"ci": on_messages(chat, {"from": [APPS[chat.name]]}, key="text")})
    hear(crew, chat, *map(chat.app_says, ["db is full", "web is slow", "db is full"]))
    crew.wait(5)
    first, other, again = (post.place for post in chat.showing("writer answers"))
    assert first == again != other


def test_a_storm_of_an_apps_posts_is_counted(crew, chat):
    crew.configure(triggers={"ci": on_messages(chat, {"from": [APPS[chat.name]]})})
    first = hear(crew, chat, chat.app_says("alert-0."))
    topic = first if chat.name == "telegram" else None
    hear(crew, chat, *(chat.app_says(f"alert-{number}.", after=topic) for number in range(1, 9)))
    crew.wait(90)
    assert Counter(outcomes(crew)) == {"task": 5, "gathered": 4}
    assert len(chat.showing("9 events")) == 1
    assert "alert-8." in crew.model.last("writer").user


def test_a_post_in_a_private_thread_is_shown_neither_in_its_keys_thread_nor_with_the_rooms_storm(crew, discord):
    crew.configure(triggers={"ci": on_messages(discord, {"from": [APPS["discord"]]}, key="contains(text, 'db')")})
    public = hear(crew, discord, discord.app_says("db is full"))
    one, other = (discord.thread_under(public, private=True) for _ in range(2))
    hear(crew, discord, discord.app_says("db has a SECRET", after=one))
    assert discord.posts[-1].place == one.place
    hear(crew, discord, *(discord.app_says(f"db alert-{number}.") for number in range(3)))
    hear(crew, discord, discord.app_says("db has another SECRET", after=other))
    crew.wait(90)
    assert outcomes(crew)[-1] == "gathered"
    assert all(words in crew.model.last("writer").user for words in ("alert-2.", "not shown the other 1"))
    assert "SECRET" not in crew.model.last("writer").user


def test_the_report_of_a_loop_quotes_no_post_of_a_private_thread(crew, discord):
    crew.configure(triggers={"ci": on_messages(discord, {"from": [APPS["discord"]]})})
    for number in range(LONGEST_CHAIN):
        public = hear(crew, discord, discord.app_says(f"alert-{number}."))
        crew.wait(70)
    hear(crew, discord, discord.app_says("db is full"))
    hear(crew, discord, discord.app_says("db has a SECRET", after=discord.thread_under(public, private=True)))
    crew.wait(780)
    (post,) = discord.showing("set itself off")
    assert [words in post.text for words in ("unanswered: 2", "db is full", "SECRET")] == [True, True, False]
