"""Guarantee 5 as a property: whatever the rooms and their members, no word reaches someone who may not read it.

Each test works out who can read a room from the world that it has drawn, and not with the rule that it checks.
"""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fakes import discord
from tests.fakes.discord import FakeDiscord
from tests.fakes.models import Use, Uses
from tests.fakes.slack import FakeSlack
from tests.simulation import Clock, Simulation
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people.audience import Audience, may_read
from threadcrew.domain.people.person import GUEST, MEMBER

STAFF = frozenset({"alice", "bob", "carol"})
VISITORS = {"gus": {"is_restricted": True}, "oscar": {"team_id": "T0OTHER"}}
people = st.frozensets(st.sampled_from(sorted({*STAFF, *VISITORS})))
rooms = st.lists(st.tuples(st.booleans(), people), min_size=3, max_size=3)
"""For each, whether it is public, and its members."""
through_the_tools = settings(max_examples=8, deadline=None)


def readers(is_public, members):
    return members | STAFF if is_public else members


def words_read(crew, chat, messages, names, **where):
    """The numbers of the messages that reach the model by each way: a link, a room's name, and a search."""
    uses = Uses(*(Use("read_room", room=name) for name in names), Use("search_messages", words="word"))
    crew.model.queue("writer", uses, "Done.")
    crew.clock.now += 2
    crew.tell(chat, "@writer " + " ".join(map(chat.link, messages)), **where)
    call = crew.model.last("writer")
    ways = call.user, "".join(call.outputs[:-1]), call.outputs[-1]
    return [{int(number) for number in re.findall(r"word (\d)", text)} for text in ways]


@through_the_tools
@given(rooms, st.booleans())
def test_on_slack_a_word_reaches_only_an_answer_whose_readers_can_all_read_it(world, is_connected):
    crew, world = Simulation(Clock()), [(is_public, members | {"alice"}) for is_public, members in world]
    ids = [f"C0{'OPEN' if is_public else 'PRIVATE'}{number}" for number, (is_public, _) in enumerate(world)]
    with FakeSlack(crew.clock) as slack:
        crew.configure(slack=slack.config)
        slack.users |= VISITORS
        slack.members = {id_: sorted(members) for id_, (_, members) in zip(ids, world, strict=True)}
        slack.about[ids[0]] = {"is_ext_shared": is_connected}
        messages = [slack.say(f"word {number}", room=id_, mention=False) for number, id_ in enumerate(ids)]
        ways = words_read(crew, slack, messages, [id_[2:] for id_ in ids], room=ids[0])
    audience = readers(*world[0]) | ({"someone of the other organisation"} if is_connected else set())
    for read in ways:
        assert all(audience <= readers(*world[number]) for number in read - {0})
        assert read >= {0, *(number for number in (1, 2) if world[number][0] and audience <= STAFF)}


_DENIALS = st.sampled_from([None, discord.GUILD, discord.STAFF, discord.PEOPLE["carol"]])


@through_the_tools
@given(st.lists(st.tuples(_DENIALS, st.booleans()), min_size=2, max_size=2), st.integers(0, 3))
def test_on_discord_a_word_reaches_only_an_answer_whose_readers_can_all_read_it(world, asked_in):
    """Messages 0 and 2 are in channels, from which someone may be barred. 1 and 3 are in threads of those."""
    crew, messages, ids = Simulation(Clock()), [], (discord.GENERAL, discord.RANDOM)
    with FakeDiscord(crew.clock) as chat:
        crew.configure(discord=chat.config)
        for id_, (barred, has_private_thread) in zip(ids, world, strict=True):
            overwrite = {"id": barred, "type": 0, "allow": "0", "deny": str(discord.VIEW)}
            chat.channels[id_].overwrites = [overwrite] if barred else []
            messages.append(root := chat.say(f"word {len(messages)}", room=id_, thread=False, mention=False))
            inside = chat.thread_under(root, private=has_private_thread)
            messages.append(chat.say(f"word {len(messages)}", after=inside, mention=False))
        ways = words_read(crew, chat, messages, ids, after=messages[asked_in])

    def may_flow(number):
        barred, has_private_thread = world[number // 2]
        return number == asked_in if number % 2 and has_private_thread else number // 2 == asked_in // 2 or not barred

    assert ways == [set(filter(may_flow, range(4)))] * 3


@given(rooms, st.integers(0, 2), st.none() | st.integers(0, 2), st.data())
def test_whatever_a_platform_leaves_unsaid_the_rule_lets_no_word_reach_a_stranger_to_it(world, source, task_room, data):
    def as_known(number):
        is_public, members = world[number]
        place, has_visitors = Address("slack", "T", str(number)), not members <= STAFF
        is_listed = data.draw(st.booleans())
        return Audience(place, is_public, has_visitors or not is_listed, members if is_listed else None)

    name = data.draw(st.sampled_from(sorted(readers(*world[0]) | {"alice"})))
    world[0] = world[0][0], world[0][1] | {name}
    asker, answered_in = Author(name, name, roles=(MEMBER if name in STAFF else GUEST,)), {0, task_room or 0}
    if may_read(as_known(source), asker, as_known(0), as_known(task_room) if task_room else None):
        assert all(readers(*world[number]) <= readers(*world[source]) for number in answered_in)
