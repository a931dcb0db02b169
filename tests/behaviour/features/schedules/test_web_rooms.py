import json
import uuid

import pytest

from tests.fakes.web import TOKEN, WebClient
from tests.schedules import ASKING, runs, scheduled, will_draft


def call(crew, method, path, body=None):
    content = body and json.dumps(body).encode()
    response = crew.call_api(method, f"/api/v1{path}", {"authorization": f"Bearer {TOKEN}"}, content)
    assert response["statusCode"] == 200, response
    crew.settle()
    return json.loads(response["body"])


@pytest.fixture
def room(crew):
    """Alice's group, in which Bob has a schedule."""
    token = crew.sign_up("bob")
    room = call(crew, "POST", "/rooms", {"client_id": uuid.uuid4().hex, "name": "Team", "members": ["bob"]})["id"]
    bob = WebClient(crew.request, token, room)
    will_draft(crew.model, scheduled())
    crew.tell(bob, f"/ask {ASKING}")
    crew.press(bob, bob.posts[-1], "Schedule")
    return room


def test_it_is_suspended_once_its_author_is_out_of_the_room(crew, room, sweep_at):
    call(crew, "DELETE", f"/rooms/{room}/members/bob")
    sweep_at("2027-01-15 09:00Z")
    alice = WebClient(crew.request, room=room)
    assert "no longer in this room" in alice.posts[-1].text
    assert runs(alice) == []


def test_it_is_erased_with_its_room(crew, room):
    assert crew.store.schedules.of("web:bob")
    call(crew, "DELETE", f"/rooms/{room}")
    crew.wait(60)
    assert [key for key in crew.table.rows if "SCHEDULE#" in key.partition + key.sort] == []
