import pytest

from tests.bench.features.growth import Cost, longest_s

SIZES = 1, 10, 100


@pytest.mark.parametrize(
    ("power", "flat", "passes"), [(0, True, True), (1, True, False), (1, False, True), (2, False, False)]
)
def test_a_cost_that_grows_faster_than_its_job_fails_even_beside_a_fixed_cost(power, flat, passes):
    costs = [Cost(0.03 + 0.001 * size**power, 0) for size in SIZES]
    assert (costs[-1].seconds <= longest_s(SIZES, costs, flat=flat)) == passes
