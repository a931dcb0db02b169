"""`make fuzz`: gathers the parsers of `subjects/`, each with its inputs, a property of its result, and its refusals.

Hypothesis gives each parser seeded inputs from `mutating.py`, and `heavy.py` then gives it the largest.
`tests/unit/` has the properties of the splitter, of Slack's and Telegram's markup, and of what unfinished text hides.
"""

from tests.fuzz.subjects import events, files, phrases, queries, requests, responses, typed, written

_SUBJECTS = requests, events, typed, phrases, written, queries, responses, files
TARGETS = {name: target for subject in _SUBJECTS for name, target in subject.TARGETS.items()}
assert len(TARGETS) == sum(len(subject.TARGETS) for subject in _SUBJECTS), "two targets have one name"


def check(name, given):
    """Whether it was accepted."""
    target = TARGETS[name]
    try:
        result = target.parse(given)
    except target.refusals as refusal:
        if not refusal.args:  # it has to say why
            raise
        return False
    assert target.holds(given, result), f"{name} gave {result!r:.500}"
    return True
