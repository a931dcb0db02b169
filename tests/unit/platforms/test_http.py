import pytest

from threadcrew.platforms import http


@pytest.mark.parametrize(
    ("given", "wait_s"),
    [("3", 3), ("0.25", 0.25), ("99999", 3600), ("Wed, 06 Jan 2027 07:28:00 GMT", 1), ("nan", 1), ("-5", 1)],
)
def test_any_retry_after_gives_a_bounded_wait(given, wait_s):
    assert http.rate_limited({"Retry-After": given}).retry_after_s == wait_s
