from unittest.mock import Mock

import pytest

from threadcrew.domain.settings import Credentials
from threadcrew.platforms.contract import RateLimited, Unauthorized
from threadcrew.platforms.fetched_tokens import with_token


@pytest.fixture
def credentials(request):
    return Credentials(client_secret=request.node.name)


def echo(token, _left_s):
    return token


def test_a_token_is_fetched_once_for_each_app_until_it_is_about_to_expire(credentials):
    fetch = Mock(side_effect=[("brief", 60), ("first", 3600), ("another app's", 3600)])
    assert [with_token(credentials, fetch, echo) for _ in range(3)] == ["brief", "first", "first"]
    assert with_token(credentials.replace(client_id="other"), fetch, echo) == "another app's"


def test_a_cached_token_that_is_refused_is_replaced_once(credentials):
    fetch, call = Mock(side_effect=[("old", 3600), ("new", 3600)]), Mock(side_effect=Unauthorized)
    with_token(credentials, fetch, echo)
    with pytest.raises(Unauthorized):
        with_token(credentials, fetch, call)
    assert [each.args[0] for each in call.call_args_list] == ["old", "new"]


@pytest.mark.parametrize(("error", "raised"), [(TimeoutError, RateLimited), (Unauthorized, Unauthorized)])
def test_without_a_token_nothing_is_sent_and_no_post_is_in_doubt(credentials, error, raised):
    call = Mock()
    with pytest.raises(raised):
        with_token(credentials, Mock(side_effect=error), call)
    call.assert_not_called()
