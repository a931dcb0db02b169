"""Signing in with an OpenID Connect provider."""

from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from pydantic import ValidationError

from tests.behaviour.accounts.callers import SPENT, START, Caller, browser, round_trip, signed_in
from tests.fakes.oidc import ANN, CLIENT_ID, CLIENT_SECRET, key
from tests.simulation import URL
from threadcrew.domain.webchat import web_settings
from threadcrew_infra.config import storage
from threadcrew_infra.config.differences import differences
from threadcrew_infra.config.schema import Config
from threadcrew_infra.operations import doctor

FAILED, DENIED, NOT_ALLOWED = (f"{URL}/#/refused/{why}" for why in ("failed", "denied", "not_allowed"))


def test_the_entrance_names_the_provider_while_there_is_one(crew, provider):
    assert Caller(crew).do("GET", "/entrance")["provider"] == "Example ID"
    crew.configure(web={})
    assert (Caller(crew).do("GET", "/entrance")["provider"], Caller(crew).visit(START)) == (None, FAILED)


def test_a_person_is_known_by_their_subject_whatever_becomes_of_their_address(crew, provider):
    ann = browser(crew, link := round_trip(crew, provider))
    assert (ann.me["name"], ann.me["owner"], Caller(crew).open(link).error) == ("Ann Example", False, SPENT)
    provider.person = ANN | {"email": "married@example.com"}
    assert signed_in(crew, provider).me == ann.me
    provider.person = ANN | {"sub": "the next owner of her address"}
    assert signed_in(crew, provider).me["id"] != ann.me["id"]


@pytest.mark.parametrize(
    ("rules", "claims", "outcome"),
    [
        ({"allow": ["ANN@example.com"]}, {}, "member"),
        ({"allow": [], "owners": ["ann@example.com"]}, {}, "owner"),
        ({"allow": ["*"]}, {"email": None, "email_verified": None}, "member"),
        ({"allow": ["*"], "owners": ["ann@example.com"]}, {"email_verified": False}, "member"),
        ({}, {"email_verified": "true"}, "member"),
        ({}, {"email_verified": False}, None),
        ({}, {"email_verified": "false"}, None),
        ({}, {"email_verified": None}, None),
        ({}, {"email_verified": None, "xms_edov": True}, "member"),
        ({}, {"email_verified": None, "xms_edov": "1"}, "member"),
        ({}, {"email_verified": None, "xms_edov": False}, None),
        ({}, {"email_verified": None, "xms_edov": "0"}, None),
        ({}, {"email_verified": False, "xms_edov": True}, None),
        ({}, {"email": "ann@notexample.com"}, None),
        ({}, {"email": "ann@mail.example.com"}, None),
        ({}, {"email": "ann@example.com@elsewhere.invalid"}, None),
        ({"allow": ["kim@example.com"]}, {}, None),
        ({"allow": ["kim@example.com"]}, {"email": "\N{KELVIN SIGN}im@example.com"}, None),
    ],
    ids=str,
)
def test_only_a_verified_address_counts_for_a_rule(crew, provider, rules, claims, outcome):
    crew.configure(web={"oidc": provider.config(**rules)})
    provider.person = ANN | claims
    if outcome:
        assert signed_in(crew, provider).me["owner"] == (outcome == "owner")
    else:
        assert round_trip(crew, provider) == NOT_ALLOWED


def test_entras_word_for_an_address_is_in_the_id_token_alone_and_counts_for_no_other_address(crew, provider):
    provider.person, provider.in_token = ANN | {"email_verified": None}, {"xms_edov": True}
    assert signed_in(crew, provider).me["name"] == "Ann Example"
    provider.in_token |= {"email": None}
    assert round_trip(crew, provider) == NOT_ALLOWED


@pytest.mark.parametrize(
    ("rules", "claims", "is_admitted"),
    [
        ({}, {"hd": "example.com"}, True),
        ({}, {}, False),
        ({}, {"hd": "elsewhere.invalid"}, False),
        ({}, {"hd": "example.com", "email_verified": False}, False),
        ({"allow": ["ann@example.com"]}, {}, False),
        ({"allow": [], "owners": ["ann@example.com"]}, {}, False),
        ({"allow": ["ann@example.com"]}, {"hd": "parent.example"}, True),
        ({"allow": ["ann@gmail.com"]}, {"email": "ann@gmail.com"}, True),
        ({"allow": ["@gmail.com"]}, {"email": "ann@gmail.com"}, False),
    ],
    ids=str,
)
def test_google_vouches_only_for_an_address_that_it_hosts(crew, provider, monkeypatch, rules, claims, is_admitted):
    monkeypatch.setattr(web_settings, "GOOGLE", provider.issuer)
    crew.configure(web={"oidc": provider.config(**rules)})
    provider.person = ANN | claims
    outcome = round_trip(crew, provider)
    assert "/#/enter/" in outcome if is_admitted else outcome == NOT_ALLOWED


def test_everyone_cannot_be_allowed_where_anyone_can_get_an_account(provider):
    google = provider.config(issuer="https://accounts.google.com/")
    assert Config.model_validate({"web": {"oidc": google}}).web.oidc.issuer == web_settings.GOOGLE
    with pytest.raises(ValidationError, match="anyone can get an account"):
        Config.model_validate({"web": {"oidc": google | {"allow": ["*"]}}})


@pytest.mark.filterwarnings("ignore:The RSA key")
@pytest.mark.parametrize(
    ("bits", "publishes_all", "is_taken"), [(2048, False, True), (1024, False, False), (2048, True, False)]
)
def test_a_key_that_is_short_or_no_secret_is_refused(crew, provider, bits, publishes_all, is_taken):
    private = rsa.generate_private_key(65537, bits)
    shown = private if publishes_all else private.public_key()
    provider.keys = [jwt.get_algorithm_by_name("RS256").to_jwk(shown, as_dict=True)]
    provider.sign = lambda claims: jwt.encode(claims, private, "RS256")
    outcome = round_trip(crew, provider)
    assert "/#/enter/" in outcome if is_taken else outcome == FAILED


def test_the_rules_and_a_removal_hold_at_every_sign_in(crew, owner, provider):
    signed_in(crew, provider)
    crew.configure(web={"oidc": provider.config(allow=["@elsewhere.invalid"])})
    assert round_trip(crew, provider) == NOT_ALLOWED
    crew.configure(web={"oidc": provider.config()})
    ann = signed_in(crew, provider)
    ann.do("POST", f"/rooms/{ann.me['id']}/messages", {"client_id": "a", "text": "unlink me"})
    owner.do("DELETE", f"/people/web:{ann.me['id']}")
    assert (round_trip(crew, provider), ann.me) == (NOT_ALLOWED, None)


@pytest.mark.parametrize(("offered", "needed"), [("post", "post"), ("basic post", "post"), ("basic post", "basic")])
def test_providers_that_do_it_in_other_ways_work_too(crew, provider, offered, needed):
    methods = [f"client_secret_{way}" for way in offered.split()]
    provider.description["token_endpoint_auth_methods_supported"] = methods
    provider.clients_method = f"client_secret_{needed}"
    provider.description["issuer"] += "/"
    provider.algorithm, provider.person = "ES256", ANN | {"name": None}
    provider.in_token = {"email": None, "email_verified": None, "aud": [CLIENT_ID, "an API"], "azp": CLIENT_ID}
    assert signed_in(crew, provider).me["name"] == "Ann"


@pytest.mark.parametrize(
    "claims",
    [
        {"iss": "https://elsewhere.invalid"},
        {"aud": "another client"},
        {"aud": [CLIENT_ID, "another client"], "azp": "another client"},
        {"exp": 1_000_000_000},
        {"nonce": "of another sign-in"},
        {"sub": ""},
        {"sub": "not the one whom it describes", "email": None},
        *({name: None} for name in ("iss", "aud", "exp", "iat", "sub", "nonce")),
    ],
    ids=str,
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(crew, provider, claims):
    provider.in_token = claims
    assert round_trip(crew, provider) == FAILED


@pytest.mark.filterwarnings("ignore:The HMAC key")
@pytest.mark.parametrize(
    ("algorithm", "secret", "kid"),
    [
        ("none", lambda: None, "RS256"),
        ("HS256", lambda: CLIENT_SECRET, "RS256"),
        ("RS256", lambda: key("RS256", "a forger's"), "RS256"),
        ("RS256", lambda: key("RS256"), "unknown"),
        ("PS256", lambda: key("RS256"), "RS256"),
    ],
    ids=["unsigned", "symmetric", "forged", "unknown key", "not the key's algorithm"],
)
def test_an_id_token_has_to_be_signed_as_the_provider_has_published(crew, provider, algorithm, secret, kid):
    provider.sign = lambda claims: jwt.encode(claims, secret(), algorithm, {"kid": kid})
    assert round_trip(crew, provider) == FAILED


def test_only_the_browser_that_has_begun_a_sign_in_can_end_it_and_only_once(crew, provider):
    own, victim, forger = Caller(crew), Caller(crew), Caller(crew)
    back = provider.authorize(own.visit(START))
    ((name, cookie),) = own.cookies.items()
    assert (name, cookie["samesite"], cookie["max-age"]) == ("__Host-threadcrew-oidc", "Lax", "600")
    assert (cookie["httponly"], cookie["secure"], cookie["path"], cookie["domain"]) == (True, True, "/", "")
    victim.visit(START)
    forger.cookies[name] = cookie.value[:-8] + "AAAAAAAA"
    assert [each.visit(back) for each in (Caller(crew), victim, forger)] == [FAILED] * 3
    assert ("/#/enter/" in own.visit(back), dict(own.cookies)) == (True, {})
    own.cookies[name] = cookie.value
    assert own.visit(back) == FAILED


def test_a_stolen_code_is_of_no_use_in_another_sign_in(crew, provider):
    thief = Caller(crew)
    stolen = dict(parse_qsl(urlsplit(provider.authorize(Caller(crew).visit(START))).query))["code"]
    state = dict(parse_qsl(urlsplit(thief.visit(START)).query))["state"]
    assert thief.visit(f"{URL}/oidc/callback?code={stolen}&state={state}") == FAILED


def test_a_sign_in_that_is_slow_or_declined_says_so(crew, provider):
    slow = Caller(crew)
    back = provider.authorize(slow.visit(START))
    crew.clock.now += 601
    provider.person = None
    assert (slow.visit(back), round_trip(crew, provider)) == (FAILED, DENIED)


def test_the_log_says_why_a_provider_is_of_no_use(crew, provider, lines):
    crew.configure(web={"oidc": provider.config(client_secret="wrong")})
    outcomes = [round_trip(crew, provider)]
    for change in ({"token_endpoint": "http://elsewhere.invalid/token"}, {"issuer": "https://elsewhere.invalid"}):
        provider.description |= change
        outcomes.append(Caller(crew).visit(START))
    provider.is_down = True
    assert [*outcomes, Caller(crew).visit(START)] == [FAILED] * 4
    assert [line["reason"] for line in lines if line["message"] == "not signed in"] == [
        "/realm/token answers 401",
        "its description has an address without https",
        "its description names another issuer",
        "Unavailable",
    ]


def test_nothing_that_the_provider_has_issued_is_stored_or_logged(crew, traces, provider):
    provider.offer_refresh_tokens()
    ann = browser(crew, link := round_trip(crew, provider))
    crew.clock.now += 3600
    assert (bool(ann.me), provider.refreshes) == (True, 1)
    assert traces(CLIENT_SECRET, *provider.issued, link[-48:], ANN["sub"], ANN["email"], ANN["email"].lower()) == []


def test_applying_shows_that_the_secret_has_changed_and_not_the_secret(crew, provider):
    def changes(**keys):
        config = Config.model_validate({"web": {"oidc": provider.config(**keys)}})
        wanted = storage.wanted(config).at(URL)
        return [line for line in differences(storage.stored(crew.deployment), wanted) if "web" in line]

    assert changes() == []
    assert changes(client_secret="new", allow=["*"]) == [
        '~ web.oidc.allow: ["@example.com"] → ["*"]',
        "~ web.oidc.client_secret: changed",
    ]


def test_doctor_says_whether_the_provider_answers_and_does_not_show_the_secret(crew, provider):
    stack = SimpleNamespace(deployment=crew.deployment, url=URL)
    (well,) = doctor._provider(stack)
    provider.is_down = True
    (down,) = doctor._provider(stack)
    assert (well.status, provider.redirect_uri in well.detail, down.status) == ("ok", True, "failed")
    assert CLIENT_SECRET not in repr((well, down))
