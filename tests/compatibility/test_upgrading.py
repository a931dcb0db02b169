"""Today's code serves requests with the settings, keys and files that a release stored."""

import pytest

from tests.behaviour.features.webchat.conftest import Someone

pytestmark = pytest.mark.usefixtures("upgraded")


@pytest.mark.parametrize("name", ["slack", "telegram", "discord"])
def test_a_platforms_encrypted_credentials_serve_a_request(crew, services, name):
    crew.model.queue("concierge", "THE-ANSWER")
    said = crew.tell(chat := getattr(services, name), "hello")
    assert (chat.texts(said), chat.statuses(said)[-1]) == (["THE-ANSWER"], "done")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "bedrock"])
def test_a_models_settings_and_key_serve_a_request(crew, web, services, provider):
    crew.model.queue(f"on-{provider}", "THE-ANSWER")
    said = crew.tell(web, f"@on-{provider} hello")
    assert (web.texts(said), web.statuses(said)[-1]) == (["THE-ANSWER"], "done")
    assert services.models.requests


def test_the_same_configuration_applies_over_them(crew, release, services):
    crew.configure(**release.scene["configuration"])
    crew.model.queue("on-anthropic", "THE-ANSWER")
    assert services.slack.texts(crew.tell(services.slack, "@on-anthropic hello")) == ["THE-ANSWER"]


def test_a_file_can_be_downloaded(crew, release):
    path = "/rooms/alice/messages/{message}/files/{file}".format(**release.scene["file"])
    address = Someone(crew, "alice").raw("GET", path)["headers"]["location"]
    assert crew.blobs.objects[address.rpartition("/")[2]] == b"THE-NOTES"
