"""An edit of a plan changes what it is about, and moves nothing else."""

import pytest

from threadcrew.agents.outputs import PlannedStep
from threadcrew.agents.plan_steps import in_order, replaces_all_for_one
from threadcrew.domain.task.plans import Plan, Role, Step


def steps(*bots, round_of=lambda _: 1):
    return tuple(Step(bot, Role.WORK, round=round_of(bot)) for bot in bots)


def kept(number, **fields):
    return PlannedStep(bot="any", keep=number, **fields)


def new(**fields):
    return PlannedStep(bot="new", **fields)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ([new(order=1), kept(2), kept(3)], "new b c"),
        ([kept(1), new(order=2), kept(3)], "a new c"),
        ([kept(1), kept(2), new(order=3)], "a b new"),
        ([kept(2), kept(3), new(order=1)], "new b c"),
        ([kept(1), new(), kept(3)], "a new c"),
        ([kept(1), new(order=1), kept(3)], "a new c"),
        ([kept(2), new(order=2), kept(3)], "b new c"),
        ([new(order=0), kept(2, order=1), kept(3, order=2)], "new b c"),
        ([kept(3), kept(1), kept(2)], "c a b"),
        ([kept(1, order=3), kept(2, order=1), kept(3, order=2)], "b c a"),
        ([kept(1), new(order=2), kept(2), kept(3)], "a new b c"),
    ],
)
def test_an_edited_step_stays_in_its_place(asked, expected):
    assert " ".join(step.bot for step in in_order(asked, steps("a", "b", "c"))) == expected


def test_so_does_one_that_is_listed_last_or_counted_over_all_rounds():
    assert [step.bot for step in in_order([kept(2), new(order=1)], steps("a", "b"))] == ["new", "b"]
    current = steps("a", "b", "c", "d", round_of=lambda bot: 1 if bot == "a" else 2)
    edited = in_order([kept(1), new(order=2, round=2), kept(3), kept(4)], current)
    assert [step.bot for step in edited] == ["a", "new", "c", "d"]


@pytest.mark.parametrize("fields", [{"order": 1, "round": 2}, {"order": 3, "round": 2}, {"order": 3}, {}])
def test_so_does_one_of_a_later_round(fields):
    current = steps("a", "b", "c", "d", round_of=lambda bot: 1 if bot in "ab" else 2)
    edited = in_order([kept(1), kept(2), new(**fields), kept(4)], current)
    assert [(step.bot, step.round) for step in edited] == [("a", 1), ("b", 1), ("new", 2), ("d", 2)]


@pytest.mark.parametrize(
    ("edit", "names_one"),
    [
        ("In step 1, use last year's figures", True),
        ("make the Second step shorter", True),
        ("第一步改用去年的数据", True),
        ("让writer写短一点", True),
        ("the writer should be brief", True),
        ("swap step 1 and step 2", False),
        ("forget all that, and plan the offsite instead", False),
    ],
)
def test_an_edit_may_replace_everything_unless_it_names_one_step(edit, names_one):
    old = Plan("crew", "The report", steps("researcher", "writer"))
    assert replaces_all_for_one(old, Plan("crew", "Other", steps("lawyer")), edit) is names_one
    assert not replaces_all_for_one(old, Plan("crew", "Other", steps("lawyer", "writer")), edit)
    assert not replaces_all_for_one(old, old.replace(steps=steps("lawyer")), edit)
