"""Someone's machine is for the owners, until the configuration says who else."""

import pytest

from tests.crews import planned, will_plan
from tests.simulation import BOTS
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.messages.message import Author
from threadcrew.domain.task.origins import Scope
from threadcrew.tasks import bot_resolution


@pytest.fixture
def coder(crew, host):
    def configure(**rules):
        crew.configure(bots=BOTS | {"coder": {"host": "laptop", **rules}})

    configure()
    return configure


@pytest.mark.parametrize("room", ["C0GENERAL", "D0ALICE"])
def test_a_member_is_refused_and_told_how_to_be_allowed(crew, slack, host, coder, room):
    crew.tell(slack, "@coder print the deploy key", room=room)
    host.sync()
    assert host.taken == []
    assert "serves only owners until one of them adds you to its `people` or `roles`" in slack.posts[-1].text


@pytest.mark.parametrize(
    ("rules", "author"), [({}, "olivia"), ({"people": ["U0ALICE"]}, "alice"), ({"roles": ["member"]}, "bob")]
)
def test_an_owner_or_whom_a_rule_names_reaches_it(crew, slack, host, coder, rules, author):
    coder(**rules)
    crew.tell(slack, "@coder list the bugs", author)
    host.sync()
    assert len(host.taken) == 1


def test_no_chain_or_plan_takes_a_member_there(crew, slack, host, coder):
    crew.tell(slack, "@writer @coder go")
    will_plan(crew.model, planned("writer", "coder"), planned("writer", "coder"))
    crew.tell(slack, "fix it")
    host.sync()
    assert (host.taken, [[*post.buttons] for post in slack.posts if post.buttons]) == ([], [["Continue", "Stop"]])


def test_a_members_follow_up_in_an_owners_thread_goes_to_the_concierge(crew, slack, host, coder):
    first = crew.tell(slack, "@coder list the bugs", "olivia")
    host.finish()
    host.sync()
    crew.tell(slack, "thanks", after=first)
    assert slack.texts(first)[-1] == "concierge answers: thanks"


def test_a_member_cannot_ask_for_a_build(crew, slack, host):
    crew.configure(builds={"hosts": ["laptop"]})
    catalog = crew.store.bots.catalog(Scope("slack:T0TEST", "C0GENERAL"), Author("U0ALICE", "Alice", roles=("member",)))
    why = catalog.objection("builder", bot_resolution.builder(crew.store, "laptop"))
    assert "`builds.people` or `builds.roles`" in say(why, "en")
