"""What Feishu's and Teams' set-ups say about each likely mistake, and what they have a person import or upload."""

import io
import json
import re
import zipfile

import pytest
from PIL import Image
from pydantic import ValidationError

from tests.fakes.feishu import FakeFeishu, console
from tests.fakes.feishu.long_connection import LongConnectionFeishu
from tests.fakes.feishu.state import PEOPLE, ROUTES, made_up
from tests.fakes.server import Response, Webhook
from tests.fakes.teams import FakeTeams
from tests.fakes.teams.state import APP, OTHER_TENANT, TENANT
from threadcrew.platforms import fetched_tokens
from threadcrew_infra.config.platforms import section_type
from threadcrew_infra.platforms import setup_of, setup_type
from threadcrew_infra.platforms.contract import Outage
from threadcrew_infra.problem import Problem


@pytest.fixture(autouse=True)
def _no_cached_tokens(monkeypatch):
    monkeypatch.setattr(fetched_tokens, "_tokens", {})


@pytest.fixture
def feishu():
    with FakeFeishu() as fake:
        yield fake


@pytest.fixture
def teams():
    with FakeTeams() as fake:
        yield fake


def setup_for(fake, **changes):
    section = section_type(fake.name).model_validate(fake.config | changes)
    return setup_of(fake.name, section.app, section.credentials)


def troubles(fake, url=None, **changes):
    found = setup_for(fake, **changes).examine(url, "connect")
    return [f"{each.status} {each.check}: {each.detail}. {each.fix}" for each in found if each.status != "ok"]


@pytest.mark.parametrize(
    ("platform", "changes", "words"),
    [
        ("feishu", {"app_id": "a1b2"}, "begins with cli_"),
        ("feishu", {"encrypt_key": None}, "or set long_connection: true"),
        ("feishu", {"verification_token": None}, "Encryption Strategy"),
        ("feishu", {"owners": ["on_7d8a6e"]}, "begins with ou_"),
        ("teams", {"client_secret": APP.upper()}, "the secret's ID. Give its Value"),
        ("teams", {"tenant_id": APP}, "the same as app_id"),
        ("teams", {"tenant_id": "contoso.onmicrosoft.com"}, "as Entra shows it"),
        ("teams", {"api_url": "https://smba.infra.gov.teams.microsoft.us/teams"}, "not supported"),
    ],
)
def test_a_mistake_in_a_section_is_named(request, platform, changes, words):
    with pytest.raises(ValidationError, match=words):
        setup_for(request.getfixturevalue(platform), **changes)


def test_larks_address_may_be_copied_with_its_path(feishu):
    credentials = setup_for(feishu, api_url="https://open.larksuite.com/open-apis/").credentials
    assert credentials.token_url == "https://open.larksuite.com/open-apis/auth/v3/tenant_access_token/internal"


def test_the_scopes_to_import_allow_every_call_and_none_is_spare():
    guide = setup_type("feishu").guide(url="", config="threadcrew.yaml")
    imported = set(json.loads(re.search(r'\{"scopes".*?\}\}', guide, re.DOTALL)[0])["scopes"]["tenant"])
    assert set(console.SCOPES) == set(ROUTES.values())
    allowing = [each & imported for each in console.SCOPES.values() if each]
    assert all(allowing)
    sole = set().union(*(each for each in allowing if len(each) == 1))
    assert imported == sole | console.EVENT_SCOPES | console.FIELD_SCOPES


@pytest.mark.parametrize(
    ("state", "changes", "words"),
    [
        ({"secret": "another"}, {}, r"feishu\.app_secret: .*for Lark that api_url is"),
        ({"has_bot": False}, {}, "has no bot. Add one"),
        ({"scopes": set()}, {}, r'lacks scopes\. Import \{"scopes"'),
        ({}, {"api_url": "http://127.0.0.1:9"}, r"feishu\.api_url: Feishu did not answer at 127\.0\.0\.1:9"),
    ],
)
def test_a_feishu_app_that_cannot_be_identified_is_explained(feishu, state, changes, words):
    vars(feishu).update(state)
    with pytest.raises(Problem, match=words) as raised:
        setup_for(feishu, **changes).identify()
    assert isinstance(raised.value, Outage) == ("api_url" in changes)


@pytest.mark.parametrize(
    ("state", "changes", "words"),
    [
        ({"activate_status": 1}, {}, "failed feishu token: the app is not enabled"),
        ({"unapproved": {"im:resource"}}, {}, "failed feishu scopes: the app lacks im:resource.*admin approve"),
        ({"unapproved": {"im:message.group_msg"}}, {}, "warning feishu scopes: .*so bots hear only mentions"),
        ({"unapproved": {"application:application:self_manage"}}, {}, "warning .*events cannot be checked"),
        ({"subscribed": set()}, {}, "warning feishu events: the published version lacks im.message.receive_v1"),
        ({}, {"owners": []}, f"warning feishu owners: .*creator is {PEOPLE['olivia']}"),
        ({}, {"owners": [made_up("ou", "elsewhere")]}, "warning feishu owners: .*of another app"),
    ],
)
def test_the_doctor_names_one_cause_and_its_remedy_for_feishu(feishu, state, changes, words):
    vars(feishu).update(state)
    (found,) = troubles(feishu, **changes)
    assert re.match(words, found), found


def test_a_long_connection_that_feishu_refuses_is_explained():
    with LongConnectionFeishu() as feishu:
        assert troubles(feishu) == []
        with pytest.raises(Problem, match=r"feishu\.long_connection: Feishu refused it \(code 1000040345\)"):
            setup_for(feishu, app_secret="another").prepare_to_listen()


def test_an_address_that_is_not_the_stacks_fails(feishu, teams):
    with Webhook() as other:
        other.status = 404
        found = [each for fake in (feishu, teams) for each in troubles(fake, other.url)]
    assert [each.partition(":")[0] for each in found] == ["failed feishu webhook", "failed teams endpoint"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"client_secret": "another"}, r"teams\.client_secret: Entra does not know it \(AADSTS7000215\)"),
        ({"app_id": OTHER_TENANT}, r"teams\.app_id: the tenant has no such app"),
    ],
)
def test_entras_refusal_names_the_key_to_mend(teams, changes, words):
    with pytest.raises(Problem, match=words):
        setup_for(teams, **changes).identify()


@pytest.mark.parametrize(("code", "words"), [(7000222, "it has expired"), (1, r"Entra refused it \(AADSTS1\)")])
def test_an_expired_secret_and_an_unknown_refusal_are_explained(teams, monkeypatch, code, words):
    monkeypatch.setattr(teams, "_token", lambda *_, **__: Response({"error_description": f"AADSTS{code}: No."}, 401))
    with pytest.raises(Problem, match=words):
        troubles(teams)


def test_the_doctor_warns_of_an_unregistered_bot_no_address_and_no_owner(teams, monkeypatch):
    monkeypatch.setattr(teams, "_members", lambda *_, **__: "BotNotRegistered")
    found = [each.partition(":")[0] for each in troubles(teams, owners=[])]
    assert found == ["warning teams bot", "warning teams endpoint", "warning teams owners"]


def test_teams_package_has_the_apps_ids_and_icons_of_the_sizes_that_teams_takes(teams):
    package = zipfile.ZipFile(io.BytesIO(setup_for(teams, app_name="小助手").package("https://crew.example").content))
    manifest = json.loads(package.read("manifest.json"))
    color, outline = (Image.open(package.open(manifest["icons"][kind])) for kind in ("color", "outline"))
    assert (manifest["bots"][0]["botId"], manifest["webApplicationInfo"]["id"]) == (APP, APP)
    assert (manifest["name"], manifest["validDomains"]) == ({"short": "小助手"}, ["crew.example"])
    assert (color.size, outline.size, outline.getchannel("A").getextrema()) == ((192, 192), (32, 32), (0, 255))
    assert outline.convert("RGB").getcolors() == [(32 * 32, (255, 255, 255))]
    assert TENANT not in json.dumps(manifest)
