"""A task room is a public thread of the channel."""

import pytest

from tests.crews import planned, question, will_plan


@pytest.mark.parametrize("private", [False, True])
def test_a_crew_leaves_its_thread_only_if_that_is_public(crew, discord, private):
    thread = discord.thread_under(discord.say("talk", thread=False, mention=False), private=private)
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    said = crew.tell(discord, "the report", after=thread)
    crew.press(discord, question(discord, said), "Run")
    assert len(discord.rooms) == (not private)
    assert {post.place for post in discord.posts} == {thread.place, *discord.rooms}
    assert bool(discord.showing("could not be opened")) == private
    assert crew.task(said).state == "done"
