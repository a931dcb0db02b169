"""What the bots that work for a guest are told."""

from tests.crews import planned, will_plan


def test_each_bot_is_told_what_it_cannot_promise_a_guest(acme, alice, bob, room, mirror):
    alice.lend(room, bob.address, "writer", "editor", "concierge")
    bob.send(mirror, "@writer remember that I like short poems")
    will_plan(acme.model, planned("writer", "editor"))
    bob.send(mirror, "@concierge plan it")
    alice.send(room, "@writer hers")
    told = [(call.bot, "is a guest" in call.system) for call in acme.model.calls]
    assert told == [("writer", True), ("concierge", True), ("planner", True), ("writer", False)]
    assert "saved crew" not in acme.model.last("concierge").system
