"""Who may ask in Discord, and where."""

from tests.behaviour.platforms.discord.acting import hear, use
from tests.fakes.discord import ELSEWHERE, OTHER_GUILD, PRIVATE, STAFF
from tests.simulation import BOTS
from threadcrew.tasks.commands import links
from threadcrew.tasks.commits import commit


def test_a_bot_can_be_kept_for_a_role(crew, discord):
    crew.configure(bots=BOTS | {"writer": {"roles": [STAFF]}})
    discord.roles["bob"] = [STAFF]
    for author in ("alice", "bob"):
        crew.tell(discord, f"@writer from {author}", author)
        use(crew, discord, f"ask @writer from {author}", author)
    assert [call.request for call in crew.model.calls] == ["from bob"] * 2


def test_a_guest_may_ask_only_once_guests_are_allowed(crew, discord):
    discord.guests.add("carol")
    assert discord.statuses(crew.tell(discord, "hello", "carol")) == ["failed"]
    crew.configure(discord=discord.config | {"allow": ["guests"]})
    assert discord.statuses(crew.tell(discord, "hello", "carol")) == ["received", "done"]


def test_no_fact_is_saved_from_a_hidden_channel_or_a_private_thread(crew, discord):
    root = discord.say("talk", thread=False, mention=False)
    use(crew, discord, "remember one secret", room=PRIVATE)
    use(crew, discord, "remember another secret", after=discord.thread_under(root, private=True))
    use(crew, discord, "remember we ship on Fridays", after=discord.thread_under(root))
    use(crew, discord, "memories", "bob")
    assert ["in this room only" in text for _, text in discord.ephemeral_messages[:3]] == [True, True, False]
    assert ("Fridays" in discord.ephemeral_messages[3][1], "secret" in discord.ephemeral_messages[3][1]) == (
        True,
        False,
    )


def test_a_guild_that_is_not_linked_is_told_so(crew, discord):
    said = crew.tell(discord, "hello", room=ELSEWHERE)
    use(crew, discord, "ask hello", room=ELSEWHERE)
    assert all(
        "not linked" in text and OTHER_GUILD in text
        for text in (*discord.texts(said), discord.ephemeral_messages[0][1])
    )
    assert not crew.model.calls


def test_an_invitation_links_a_guild_and_after_a_kick_it_takes_a_new_one(crew, discord):
    code, _ = commit(crew.deployment, lambda at: links.issue(at, 3600, app="discord"))
    use(crew, discord, f"link {code}", "bob", ELSEWHERE)
    assert discord.statuses(crew.tell(discord, "hello", "bob", room=ELSEWHERE))[-1] == "done"
    assert "is an owner" in crew.model.calls[0].system
    crew.wait(5)
    hear(crew, discord, discord.leave(OTHER_GUILD))
    discord.guilds.add(OTHER_GUILD)
    use(crew, discord, f"link {code}", "bob", ELSEWHERE)
    assert "not linked" in discord.texts(crew.tell(discord, "hello", "bob", room=ELSEWHERE))[0]
