"""Whatever people do and whatever becomes of the peer messages, every mirror ends up as its room is.

`MIRROR_SEEDS=200` tries more seeds than CI has time for.
"""

import os
from contextlib import suppress
from itertools import count
from random import Random

import pytest

from tests.behaviour.features.federation.rooms.people import Person, much_later, outbox
from tests.behaviour.features.webchat.conftest import Denied
from threadcrew.domain.task.effects import FlushPeerOutbox

STEPS = 150


class Story:
    def __init__(self, network, seed, admin, room, guests):
        self.network, self.random, self.admin, self.room, self.guests = network, Random(seed), admin, room, guests
        self.numbers = count(1)
        self.sent = {}
        """For each text, its author and their membership."""

    def step(self):
        weights = {self.send: 30, self.amend: 20, self.manage: 8, self.answer: 12, self.mishap: 12, self.carry: 25}
        with suppress(Denied):
            self.random.choices(list(weights), list(weights.values()))[0]()

    def someone(self):
        here = [(guest, guest.mirror) for guest in self.guests if guest.home not in self.network.down]
        return self.random.choice([(self.admin, self.room), *(each for each in here if each[1])])

    def send(self):
        (person, room), text, more = self.someone(), f"{next(self.numbers):04}", {}
        if self.random.random() < 0.2 and (last := person.get(f"/rooms/{room}")["last"]):
            more["quote"] = self.random.randint(1, last)
        if self.random.random() < 0.1:
            upload = person.upload(room, f"{text}.txt", text.encode())
            more["files"] = [person("POST", f"/rooms/{room}/files", upload, hold=FlushPeerOutbox)["id"]]
        words = text
        if self.random.random() < 0.2:
            member = self.random.choice(person.members(room))
            words += " @" + member.partition("@")[0].title()
            more["mentions"] = [{"kind": "person", "id": member}]
        for _ in range(self.random.choice([1, 1, 2])):
            person.send(room, words, hold=FlushPeerOutbox, client_id=text, **more)
        self.sent[text] = person, self.membership(person)

    def membership(self, person):
        """What was pending goes with it, though its mirror may stay for a colleague."""
        mirror = self.network.crews[person.home].store.shared.mirror("acme", self.room)
        return mirror.seats[person.id].invitation if mirror and person.id in mirror.seats else None

    def amend(self):
        person, room = self.someone()
        if own := [each for each in person.history(room) if person is self.admin or each["sender"]["id"] == person.id]:
            path, edit = f"/rooms/{room}/messages/{self.random.choice(own)['id']}", {"text": f"E{next(self.numbers)}"}
            calls = [("PATCH", path, edit)] * 3 + [("POST", f"{path}/recall"), ("DELETE", path)]
            person(*self.random.choice(calls), hold=FlushPeerOutbox)

    def manage(self):
        guest, roll = self.random.choice(self.guests), self.random.random()
        if roll < 0.65:
            self.admin.invite(self.room, guest.address, hold=FlushPeerOutbox)
        elif roll < 0.75:
            self.admin.remove(self.room, guest.address, hold=FlushPeerOutbox)
        elif roll < 0.85 and guest.mirror:
            guest("DELETE", f"/rooms/{guest.mirror}/members/{guest.id}", hold=FlushPeerOutbox)
        else:
            self.admin("PATCH", f"/rooms/{self.room}", {"name": f"N{next(self.numbers)}"}, hold=FlushPeerOutbox)

    def answer(self):
        if (guest := self.random.choice(self.guests)).invitations():
            guest.accept(hold=FlushPeerOutbox)

    def mishap(self):
        network, roll = self.network, self.random.random()
        name, crew = self.random.choice(list(network.crews.items()))
        if roll < 0.5 and (waiting := outbox(crew)):
            del crew.table.rows[self.random.choice(waiting)]
        elif 0.5 < roll < 0.65:
            network.stop(name)
        elif 0.65 < roll < 0.75 and name != "hub":
            self.return_peer_messages_to(name, crew)
        else:
            network.down.clear()

    def return_peer_messages_to(self, name, crew):
        """It refuses them all for a while, so the hub takes them back to their senders."""
        crew.configure(federation=None)
        self.network.settle()
        crew.configure(federation={"name": name})

    def carry(self):
        self.network.wait(self.random.choice([0, 0, 0, 61]))

    def calm_down(self):
        self.network.down.clear()
        self.network.jumble(self.random.random())
        for _ in range(4):
            much_later(self.network, 3600)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MIRROR_SEEDS", "5"))))
def test_mirrors_converge(network, acme, alice, bob, bea, ivy, room, seed):
    guests = [bob, bea, ivy, Person(network, "initech", "ian")]
    for guest in (bob, ivy):
        guest.join(alice, room)
    story = Story(network, seed, alice, room, guests)
    network.jumble(seed, faults=0.15)
    for _ in range(STEPS):
        story.step()
    story.calm_down()

    expected = alice.view(room)
    for guest in (each for each in guests if each.mirror):
        name, _, messages = guest.view(guest.mirror)
        assert (name, messages) == (expected[0], expected[2])
        assert [text for text, failure in guest.pending(guest.mirror) if not failure] == []

    entries = sorted(acme.store.rooms.back_from(room, acme.store.rooms.get(room).last, 100), key=lambda each: each.id)
    assert len({each.client_id for each in entries}) == len(entries) > 10
    for text, (person, membership) in story.sent.items():
        is_placed = any(each.client_id == text for each in entries)
        if not is_placed and membership == story.membership(person):
            assert text in [words.split()[0] for words, _ in person.pending(person.mirror) if words]
    for place in set(story.sent.values()):
        order = [each.client_id for each in entries if story.sent.get(each.client_id) == place]
        assert order == sorted(order)

    alice.send(room, "An event also settles who is in it, where a letter about that was lost.")
    story.calm_down()
    assert sorted(each.address for each in guests if each.mirror) == sorted(alice.members(room)[1:])
    assert [each.view(each.mirror) for each in guests if each.mirror] == [alice.view(room)] * len(
        alice.members(room)[1:]
    )
    assert [outbox(crew) for crew in network.crews.values()] == [[]] * 4
