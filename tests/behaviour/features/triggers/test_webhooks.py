import base64
import hmac
import json
from urllib.parse import urlencode

import pytest

from tests.fakes.senders import deliver, github, standard
from tests.triggers import REQUEST, SECRET, outcomes, section
from threadcrew.domain.task.effects import RunTrigger

BODY = b'{"run": {"name": "nightly", "result": "failed"}}'
FORM = {"content-type": "application/x-www-form-urlencoded"}
MAC = hmac.digest(SECRET.encode(), BODY, "sha256")
STANDARD_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
DAY_S = 24 * 3600


@pytest.fixture
def hook(crew, slack):
    """Configures `ci`, and returns a function that posts to it and returns the status."""

    def hook(signature="github", secret=SECRET, when="", **more):
        crew.configure(triggers={"ci": section(webhook={"signature": signature, "secret": secret, **more}, when=when)})
        return lambda headers, body=BODY: crew.request("/hooks/ci", headers, body)[0]

    return hook


def stored(crew):
    return [crew.store.events.body(event) for event in crew.store.events.since("ci", 0) if event.outcome != "duplicate"]


def test_a_delivery_is_stored_before_its_reply_and_makes_one_task(crew, slack, hook):
    hook()
    assert [deliver(crew, BODY, "d-1")[0] for _ in range(3)] == [202] * 3
    crew.lose_everything_but_the_table()
    crew.wait(180)
    assert outcomes(crew) == ["task", "duplicate", "duplicate"]
    assert all(words in crew.model.last("writer").user for words in (REQUEST, "nightly"))
    assert [post.place.room for post in slack.posts if "writer answers" in post.text] == ["C0GENERAL"]


def test_a_delivery_has_its_worker_started_at_once(crew, hook):
    assert hook()(github(BODY)) == 202
    assert RunTrigger("ci") in crew.signals


def test_a_delivery_that_cannot_be_stored_gets_503_and_its_retry_counts(crew, hook, monkeypatch):
    post = hook()
    with monkeypatch.context() as broken:
        broken.setattr(crew.table, "write", lambda _: 1 / 0)
        assert post(github(BODY, "d-1")) == 503
    assert (post(github(BODY, "d-1")), stored(crew)) == (202, [BODY.decode()])


def test_githubs_published_example_is_accepted(crew, hook):
    post = hook("github", "It's a Secret to Everybody")
    signed = {"X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    assert (post(signed, b"Hello, World?"), post(signed, b"Hello, World!")) == (401, 202)
    assert stored(crew) == ["Hello, World!"]


@pytest.mark.parametrize("prefix", ["webhook", "svix"])
def test_the_published_example_of_standard_webhooks_is_accepted_only_near_its_time(crew, hook, prefix):
    post, body = hook("standard", STANDARD_SECRET), b'{"test": 2432232314}'
    signed = {
        f"{prefix}-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        f"{prefix}-timestamp": "1614265330",
        f"{prefix}-signature": "v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE= v1a,b3RoZXI=",
    }
    statuses = []
    for late_s in (-301, -299, 299, 301):
        crew.clock.now = 1614265330 + late_s
        statuses.append(post(signed, body))
    assert (statuses, len(stored(crew))) == ([401, 202, 202, 401], 1)


def test_a_standard_delivery_cannot_be_relabelled_and_its_retry_is_a_duplicate(crew, hook):
    post = hook("standard", STANDARD_SECRET)
    first = standard(BODY, "m-1", crew.clock(), STANDARD_SECRET)
    assert (post(first), post(first | {"webhook-id": "m-2"})) == (202, 401)
    crew.clock.now += DAY_S
    assert post(first | {"webhook-timestamp": str(int(crew.clock()))}) == 401
    assert [post(standard(BODY, id_, crew.clock(), STANDARD_SECRET)) for id_ in ("m-1", "m-2")] == [202, 202]
    assert outcomes(crew)[1:] == ["duplicate", "due"]


@pytest.mark.parametrize(
    ("body", "label"),
    [(BODY, {"X-GitHub-Delivery": "d-2"}), (BODY, {}), (BODY, FORM), (b"{}", {"X-GitHub-Delivery": "d-1"})],
)
def test_a_github_delivery_that_is_replayed_days_later_under_any_label_is_a_duplicate(crew, hook, body, label):
    post = hook()
    post(github(BODY, "d-1"))
    crew.clock.now += 6 * DAY_S
    assert (post(github(body) | label, body), outcomes(crew)[1]) == (202, "duplicate")


def test_without_an_id_the_same_bytes_are_one_event_for_five_minutes_whatever_they_are_called(crew, hook):
    post, body = hook(), b"result=failed"
    for seconds, label in ((299, FORM), (1, {}), (0, FORM)):
        post(github(body) | label, body)
        crew.clock.now += seconds
    assert outcomes(crew) == ["due", "duplicate", "due"]


@pytest.mark.parametrize(
    "value",
    [
        MAC.hex(),
        MAC.hex().upper(),
        f"sha256={MAC.hex()}",
        base64.b64encode(MAC).decode(),
        f"v1={'0' * 64},v1={MAC.hex()}",
    ],
)
def test_an_hmac_is_read_from_its_named_header_as_senders_write_it(hook, value):
    post = hook("hmac", header="X-Signature")
    assert (post({"X-Other": value}), post({"X-Signature": value}, BODY + b" ")) == (401, 401)
    assert post({"X-Signature": value}) == 202


def test_an_hmac_delivery_is_not_made_new_by_an_id_that_its_trigger_does_not_name(crew, hook):
    post = hook("hmac", header="X-Signature")
    for id_ in "ab":
        post({"X-Signature": MAC.hex(), "Idempotency-Key": id_, "X-GitHub-Delivery": id_})
    assert outcomes(crew) == ["due", "duplicate"]


def test_an_hmac_senders_events_may_have_one_body_if_their_ids_differ(crew, hook):
    post = hook("hmac", header="X-Signature", id_header="X-Event")
    assert [post({"X-Signature": MAC.hex(), "X-Event": id_}) for id_ in "aba"] == [202] * 3
    assert outcomes(crew) == ["due", "due", "duplicate"]


@pytest.mark.parametrize(("named", "header"), [("", "Idempotency-Key"), ("X-Event", "X-Event")])
def test_a_bearers_deliveries_are_told_apart_by_their_ids(crew, hook, named, header):
    post = hook("bearer", id_header=named)
    assert [post({"Authorization": f"bearer {SECRET}", header: id_}) for id_ in "aba"] == [202] * 3
    assert outcomes(crew) == ["due", "due", "duplicate"]


@pytest.mark.parametrize("signature", ["github", "standard", "hmac", "bearer"])
def test_a_forged_delivery_gets_401_and_writes_nothing(crew, hook, signature):
    post = hook(signature, STANDARD_SECRET, **({"header": "X-Hub-Signature-256"} if signature == "hmac" else {}))
    wrong = github(BODY, "d-1") | standard(BODY, "d-1", crew.clock(), "AAAA") | {"Authorization": "Bearer whsec_"}
    rows = dict(crew.table.rows)
    assert [post(each) for each in ({}, wrong, dict.fromkeys(wrong, ""), dict.fromkeys(wrong, "é"))] == [401] * 4
    assert crew.table.rows == rows


def test_a_trigger_that_has_lost_its_secret_takes_nothing(crew, hook):
    post, batch = hook(), crew.store.batch(crew.clock())
    batch.put_trigger(crew.store.triggers.get("ci").replace(sealed_secret=""))
    batch.commit()
    assert post(github(BODY, secret="")) == 401


def test_one_megabyte_is_taken_and_a_byte_more_gets_413(crew, hook):
    hook()
    assert [deliver(crew, b"a" * size)[0] for size in (1024 * 1024 + 1, 1024 * 1024)] == [413, 202]
    assert [len(body) for body in stored(crew)] == [1024 * 1024]


@pytest.mark.parametrize("name", ["other", "alarms", "CI", "", "a" * 2000], ids=range(5))
def test_a_name_that_is_no_webhooks_gets_404(crew, slack, name):
    crew.configure(triggers={"ci": section(), "alarms": section(webhook=None, aws={"rules": ["alarms"]})})
    assert deliver(crew, BODY, name=name)[0] == 404


@pytest.mark.parametrize(
    ("body", "content_type", "read"),
    [
        (urlencode({"payload": BODY}).encode(), FORM["content-type"], BODY.decode()),
        (
            b"a=caf%C3%A9+au+lait&b=1&b=",
            FORM["content-type"] + "; charset=UTF-8",
            '{"a": "café au lait", "b": ["1", ""]}',
        ),
        (b'{"sum": "1+1=2"}', FORM["content-type"], '{"sum": "1+1=2"}'),
        (b"the disk is full", FORM["content-type"], "the disk is full"),
        (b"load=100%25", "text/plain", "load=100%25"),
        ("磁盘已满".encode("gbk"), "text/plain; charset=GBK", "磁盘已满"),
        (b"\xef\xbb\xbf{}", "application/json", "{}"),
        (b"caf\xe9", "text/plain; charset=unknown", "caf\ufffd"),
    ],
)
def test_json_forms_and_text_are_read(crew, hook, body, content_type, read):
    assert (hook()(github(body) | {"content-type": content_type}, body), stored(crew)) == (202, [read])


def test_a_form_is_filtered_by_its_fields(crew, hook):
    post = hook(when="result == 'failed'")
    assert [post(github(body) | FORM, body) for body in (b"result=passed", b"result=failed")] == [202, 202]
    assert outcomes(crew) == ["filtered", "due"]


def test_githubs_ping_starts_no_task_and_no_other_delivery_passes_for_one(crew, hook):
    post, ping = hook(), json.dumps({"zen": "Design for failure.", "hook_id": 1}).encode()
    assert [post(github(body) | {"X-GitHub-Event": "ping"}, body) for body in (ping, BODY)] == [200, 202]
    assert stored(crew) == [BODY.decode()]


def test_an_empty_list_of_a_channels_members_does_not_suspend_its_trigger(crew, slack, hook, monkeypatch):
    monkeypatch.setattr(slack, "_conversations_members", lambda _: {"members": []})
    hook()(github(BODY))
    crew.wait(60)
    assert outcomes(crew) == ["task"]
