"""Some providers refuse a call's output unless they get back the reasoning that led to the call."""

from tests.crews import question
from tests.fakes.models import THOUGHT, Use


def test_it_outlasts_an_approval_and_is_not_posted(crew, slack, grant):
    grant("tracker")
    crew.model.queue("researcher", Use("tracker__close_incident", number=7), "Closed.")
    said = crew.tell(slack, "@researcher tidy up")
    crew.press(slack, question(slack, said), "Approve")
    assert (crew.model.last("researcher").reasoning, THOUGHT in "".join(slack.texts(said))) == ((THOUGHT,), False)
