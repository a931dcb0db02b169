import pytest

from threadcrew_host.builds.swaps import Swap, is_expected_back, overall


@pytest.mark.parametrize(
    ("typed", "expect", "is_back"),
    [
        ("4", "4 guests", True),
        ("4", "14 guests for $4.50", False),
        ("1", "1,000 points", False),
        ("12.50", "12,5 €", True),
        ("2030-05-01", "2030年5月1日", True),
        ("2030-05-01", "05/01/2030", True),
        ("2030-05-01", "1 May 2030", True),
        ("2030-05-01", "May 11, 2030", False),
        ("2030-05-01T09:30", "May 1, 2030 at 9:30", True),
        ("M", "Size m", True),
        ("M", "Summary", False),
        ("大杯", "已选大杯", True),
        ("Large ($12)", "Large", True),
        ("", "4", False),
    ],
)
def test_a_value_is_expected_back_in_any_usual_spelling(typed, expect, is_back):
    assert is_expected_back(typed, expect) is is_back


@pytest.mark.parametrize(
    ("expected", "shown", "texts", "reaction"),
    [
        ("Booked 4", "Guests 4. Booked 4", ["", "Guests 6.", "Guests 6. Booked 4"], "ignores"),
        ("4", "Table 6: 4", ["", "", "Table 6: 4"], "ignores"),
        ("Booked 4", "Booked 4", ["", "Really 6?", "Booked 4. Booked 6"], "follows"),
        ("4 guests", "4 guests", ["", "", "14 guests"], "follows"),
        ("Booked 4", "Booked 4", ["Booked 4", "Booked 4", "Booked 4. Sold out"], "unclear"),
    ],
    ids=["only a label follows", "the other value is fixed text", "a server's list", "computed", "a server refuses"],
)
def test_only_what_an_act_adds_tells_whether_a_page_uses_the_value(expected, shown, texts, reaction):
    assert Swap("4", "6", expected, shown).reaction(texts) == reaction


@pytest.mark.parametrize(
    ("listed", "reaction"), [("Ada: Haircut", "unclear"), ("Ada: Haircut. Ada: Haircut", "ignores")]
)
def test_a_servers_list_counts_against_it_only_if_it_has_stored_the_expected_text_again(listed, reaction):
    swap = Swap("Haircut", "Shave", "Ada: Haircut", "Ada: Haircut", keeps_data=True)
    assert swap.reaction(["Book", "Thank you", listed]) == reaction


@pytest.mark.parametrize("above", range(5, 12))
@pytest.mark.parametrize("below", range(1, 4))
def test_a_sum_that_equals_the_other_value_by_chance_does_not_pass_a_server_that_ignores_it(above, below):
    def page(tables):
        return "Table for 4 " * tables + f"{4 * tables} in all"

    swaps = [Swap("4", str(other), "Table for 4", page(1), keeps_data=True) for other in (above, below)]
    assert overall([swap.reaction([page(n), page(n + 1)]) for n, swap in enumerate(swaps, 1)]) == "ignores"


def test_a_page_whose_result_is_rightly_the_same_passes_if_it_shows_each_other_value():
    swaps = [Swap("1", other, "1 item", "1 item: tea x 1") for other in ("5", "3")]
    assert overall([swap.reaction(["Empty", f"1 item: tea x {swap.other}"]) for swap in swaps]) == "follows"
