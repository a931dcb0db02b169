"""Scripts for a model that proposes software and drafts its contract, for the tests in one process and on the stack."""

from tests.crews import planned, will_plan
from tests.fakes.models import Use

SITE = {
    "name": "todo",
    "mode": "preview",
    "target": "site",
    "features": ["THE-FEATURE"],
    "checks": [{"name": "THE-CHECK", "expect": "THE-PAGE"}],
    "bounds": "THE-SAFETY-BOUNDS",
    "usage": "THE-USAGE",
    "test": "test -s index.html && echo 1 passed",
}
ADDING = {
    "name": "An entry can be added",
    "acts": [{"do": "fill", "on": "New entry", "text": "milk"}, {"do": "click", "on": "Add"}],
    "expect": "Added milk",
}
PROGRAM = SITE | {
    "mode": "package",
    "target": "program",
    "start": "python3 todo.py --help",
    "test": "test -s todo.py && echo 1 passed",
    "checks": [{"name": "THE-CHECK", "command": "python3 todo.py add milk", "expect": "milk"}],
}


def will_propose(model, *bots, **fields):
    """Its plan's button is Run, and the report follows."""
    will_plan(model, planned(*(bots or ("researcher", "writer")), kind="software", **fields))


def contracted(terms=SITE, **changes):
    """A check that names no feature is for the first."""
    terms = terms | changes
    return Use(
        "contracted", **terms | {"checks": [{"feature": terms["features"][0]} | each for each in terms["checks"]]}
    )


def will_contract(model, *replies):
    """For the next message in the report's conversation. The contract's button is Build."""
    model.queue("concierge", Use("build"))
    model.queue("builder", *replies)
