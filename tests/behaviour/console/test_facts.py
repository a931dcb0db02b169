from tests.behaviour.console.api_client import refusal
from threadcrew.domain.bots.facts import Fact

FACTS = "/installations/web:home/facts"


def add(owner, text):
    return owner.call("POST", FACTS, json={"text": text})["number"]


def listed(owner):
    return [(fact["number"], fact["text"]) for fact in owner.call("GET", FACTS)["facts"]]


def store(crew, *numbers):
    """As the first release did, without a counter."""
    batch = crew.store.batch(crew.clock())
    for number in numbers:
        batch.add_fact("web:home", Fact(number, "Old.", "olivia", "Olivia"))
    batch.commit()


def test_forgetting_a_fact_that_has_gone_does_not_delete_a_later_one(owner):
    owner.call("DELETE", f"{FACTS}/{add(owner, 'Old.')}")
    add(owner, "New.")
    assert (refusal(owner, "DELETE", f"{FACTS}/1"), listed(owner)) == ("forget_which", [(2, "New.")])


def test_the_number_of_an_earlier_releases_fact_is_not_used_again_either(crew, owner):
    store(crew, 1, 2)
    owner.call("DELETE", f"{FACTS}/2")
    assert add(owner, "New.") == 3


def test_facts_stay_in_order_past_the_hundredth(crew, owner):
    store(crew, 99)
    add(owner, "New.")
    assert listed(owner) == [(99, "Old."), (100, "New.")]
