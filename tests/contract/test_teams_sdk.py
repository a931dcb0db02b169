"""Microsoft's own SDK takes the fake's tokens and activities, and our responses."""

import asyncio

import jwt
import pytest

from tests.fakes.chat import Sent
from tests.fakes.teams.samples import CONTENT
from tests.fakes.teams.state import APP, GROUP, chat_id


def test_the_sdk_accepts_and_refuses_the_tokens_that_we_do(crew, teams):
    from microsoft_teams.api.auth.cloud_environment import PUBLIC, with_overrides
    from microsoft_teams.apps.auth.token_validator import TokenValidator

    cloud = with_overrides(PUBLIC, openid_metadata_url=f"{teams.url}/v1/.well-known/openidconfiguration")
    validator = TokenValidator.for_service(APP, cloud=cloud)
    always = {"nbf": 0, "exp": 2**33}  # the SDK reads the real clock
    token = teams.signed(**always)
    assert asyncio.run(validator.validate_token(token, teams.service_url))["aud"] == APP
    assert crew.deliver(teams, teams.say("hello"), token=token) == 200
    for wrong in ({"secret": "forged"}, {"aud": "b"}, {"iss": "b"}, {"exp": 1}, {"serviceurl": "https://b.invalid"}):
        token = teams.signed(**always | wrong)
        with pytest.raises(jwt.PyJWTError):
            asyncio.run(validator.validate_token(token, teams.service_url))
        assert crew.deliver(teams, teams.say("hello"), token=token) == 401


def test_the_sdk_parses_every_kind_of_activity_that_the_fake_sends(crew, teams):
    from microsoft_teams.api import ActivityTypeAdapter

    crew.model.reply = 'Here.\n<attach name="plan.txt">\nTHE-PLAN\n</attach>'
    said = crew.tell(teams, "ask <at>Bob</at>", room=chat_id("alice"))
    post, offer = teams.posts[0], teams.offers[0]
    files = [Sent("a.txt", b""), Sent("a.png", b"", "image/png"), Sent("a", b"", "audio/mp4", is_voice=True)]
    rooms = chat_id("alice"), GROUP, "19:meeting_a@thread.v2", "19:a@thread.tacv2"
    kinds = {
        "MessageActivity": [
            *(teams.say("a", room=room, files=files, quoting=said) for room in rooms),
            *(teams.say("a").body | fields for fields, _ in CONTENT.values()),
            teams.say("a", "visitor"),
            teams.forward("a"),
            teams.submit(post, "a"),
        ],
        "MessageUpdateActivity": [teams.edit(said, "b"), teams.undelete(said)],
        "MessageDeleteActivity": [teams.delete(said)],
        "MessageReactionActivity": [teams.react(said, "like"), teams.react(said, "like", removed=True)],
        "AdaptiveCardInvokeActivity": [teams.press(post, "a")],
        "FileConsentInvokeActivity": [teams.answer_offer(offer), teams.answer_offer(offer, accept=False)],
        "InstalledActivity": [teams.install()[0]],
        "ConversationUpdateActivity": [teams.install()[1]],
        "UninstalledActivity": [teams.leave()],
    }
    for kind, events in kinds.items():
        parsed = [ActivityTypeAdapter.validate_python(getattr(each, "body", each)) for each in events]
        assert {type(each).__name__ for each in parsed} == {kind}


def test_the_sdk_parses_our_answers_to_a_press(crew, teams):
    from microsoft_teams.api import AdaptiveCardActionResponse
    from pydantic import TypeAdapter

    crew.tell(teams, "hello")
    for value in ("stop:0a1b2c3d4e5f", "not ours"):
        crew.press(teams, teams.posts[0], "", value=value)
    parsed = map(TypeAdapter(AdaptiveCardActionResponse).validate_python, teams.invoke_responses)
    assert [each.status_code for each in parsed] == [200, 400]
