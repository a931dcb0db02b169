"""With many bots, the concierge sees whole cards, chosen for the request and its conversation."""

import pytest

from tests.fakes.models import Use
from tests.fakes.prompts import texts_in

FILLER = "It works with care, and explains each finding in the plainest of words. " * 7
CARDS = {f"bot-{n:02d}": f"Knows topic{n}. {FILLER}" for n in range(14)} | {
    "zoologist": f"{FILLER}Treats sick parrots.",
    "zhanglaoshi": "审查合同与许可条款。" * 12,
}


@pytest.fixture
def listed(crew):
    crew.configure(bots={name: {"card": card} for name, card in CARDS.items()})
    return lambda: texts_in("bots", crew.model.last("concierge").user)[-1]


@pytest.mark.parametrize(("words", "bot"), [("my parrot is ill", "zoologist"), ("帮我看看这份合同", "zhanglaoshi")])
def test_the_card_that_fits_the_request_is_whole_and_the_rest_are_named(crew, slack, listed, words, bot):
    crew.tell(slack, words)
    assert f"{bot}: {CARDS[bot]}" in listed()
    assert [name for name in CARDS if name not in listed()] == []


def test_the_conversation_counts_for_a_request_that_refers_to_it(crew, slack, listed):
    first = crew.tell(slack, "my parrot sneezes")
    crew.tell(slack, "who could take a look at it?", after=first)
    assert CARDS["zoologist"] in listed()


def test_it_can_search_the_cards_that_the_author_may_use(crew, slack):
    secret = {"spy": {"card": "Trains parrots.", "people": ["U0BOB"]}}
    crew.configure(bots={name: {"card": card} for name, card in CARDS.items()} | secret)
    crew.model.queue("concierge", Use("find_bots", query="parrots"), Use("hand_over", bot="zoologist"))
    crew.tell(slack, "Polly is ill")
    (found,) = crew.model.last("concierge").outputs
    assert (CARDS["zoologist"] in found, "spy" in found, crew.model.bots[-1]) == (True, False, "zoologist")


def test_a_best_card_that_is_too_long_is_cut_and_not_left_out(crew, slack, listed):
    crew.configure(bots={"lawyer": {"card": "审查合同。" * 400}, "writer": {}})
    crew.tell(slack, "合同")
    assert listed().startswith("lawyer: " + "审查合同。" * 20)
