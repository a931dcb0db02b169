"""Saved crews in the console's API."""

from tests.behaviour.console.api_client import api_of, refusal


def names(api):
    return [each["name"] for each in api.call("GET", "/crews")["crews"]]


def test_people_see_their_own_and_owners_all(crew, web, slack, save):
    crew.configure(crews={"fixed": {"goal": "G", "steps": [{"bot": "writer"}]}})
    save(web, name="hers")
    save(slack, name="his", author="bob")
    assert (names(api_of(crew, "alice")), names(api_of(crew, "carol"))) == (["hers"], [])
    assert names(api_of(crew, "olivia", owner=True)) == ["fixed", "hers", "his"]


def test_a_change_applies_to_the_next_run_and_the_room_is_told(crew, slack, save):
    save(slack)
    owner = api_of(crew, "olivia", owner=True)
    path = f"/crews/{owner.call('GET', '/crews')['crews'][0]['saved']['id']}"
    assert refusal(owner, "PATCH", path, json={"steps": [{"bot": "nobody"}]}) == "no_such_bot"
    assert refusal(owner, "PATCH", path, json={"steps": []}) == "invalid"
    changed = owner.call("PATCH", path, json={"steps": [{"bot": "Editor", "duty": "NEW-DUTY"}]})
    assert (changed["goal"], changed["steps"]) == ("THE-GOAL", [{"bot": "editor", "duty": "NEW-DUTY", "round": 1}])
    crew.settle()
    assert "Olivia has changed the crew" in slack.posts[-1].text
    crew.tell(slack, "@weekly-report for March")
    assert (crew.model.calls[0].bot, "NEW-DUTY" in repr(crew.model.calls[0])) == ("editor", True)
    owner.call("DELETE", path)
    crew.settle()
    assert ("Olivia has deleted the crew" in slack.posts[-1].text, names(owner)) == (True, [])
