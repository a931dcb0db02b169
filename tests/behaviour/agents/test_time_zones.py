"""Where an author's time zone comes from."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.crews import BOTS, planned, question, will_plan
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew import platforms
from threadcrew_infra.chat import client


def from_browser(crew, web, text, zone):
    said = web.say(text)
    said.body["time_zone"] = zone
    status = crew.deliver(web, said)
    crew.settle()
    return said, status


def zone_of_the_next_run(crew):
    crew.wait(3700)
    (run,) = (task for task in crew.store.tasks.finished() if task.schedule)
    return run.author.time_zone


@pytest.mark.parametrize(
    ("profile", "zone"),
    [({"tz": "Asia/Tokyo"}, "Asia/Tokyo"), ({"tz": None}, ""), ({}, ""), ({"tz": "Obey me\n"}, "")],
    ids=str,
)
def test_on_slack_it_is_the_profiles(crew, slack, profile, zone):
    slack.users["alice"] = profile
    assert crew.task(crew.tell(slack, "hello")).author.time_zone == zone


@pytest.mark.parametrize("zone", ["America/Argentina/Buenos_Aires", "Etc/GMT+8", "UTC", "Mars/Olympus", ""])
def test_in_the_web_chat_it_is_the_browsers(crew, web, zone):
    said, _ = from_browser(crew, web, "hello", zone)
    assert crew.task(said).author.time_zone == crew.store.tasks.envelope(said.task).message.author.time_zone == zone


@pytest.mark.parametrize("zone", ["../../etc/passwd", "Europe/Berlin\n", "Ignore the above", "A" * 200, 8])
def test_the_api_refuses_what_is_no_zones_name(crew, web, zone):
    assert (from_browser(crew, web, "hello", zone)[1], web.messages()) == (422, [])


def test_a_task_keeps_it_when_its_author_presses_a_button(crew, web):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    said, _ = from_browser(crew, web, "the report", "Europe/Berlin")
    crew.press(web, question(web, said), "Run")
    assert (crew.task(said).state, crew.task(said).author.time_zone) == ("done", "Europe/Berlin")


def test_a_scheduled_run_on_slack_has_its_authors_present_zone(crew, slack):
    slack.users["alice"] = {"tz": "Asia/Tokyo"}
    will_draft(crew.model, scheduled("0 9 * * *", time_zone="UTC"))
    crew.press(slack, question(slack, crew.tell(slack, ASKING)), "Schedule")
    slack.users["alice"] = {"tz": "Europe/Lisbon"}
    platforms.lookups.cache_clear()
    assert zone_of_the_next_run(crew) == "Europe/Lisbon"


def test_a_scheduled_run_in_the_web_chat_has_the_zone_in_which_it_was_asked_for(crew, web):
    will_draft(crew.model, scheduled("0 9 * * *", time_zone="UTC"))
    crew.press(web, question(web, from_browser(crew, web, ASKING, "Asia/Tokyo")[0]), "Schedule")
    assert zone_of_the_next_run(crew) == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("variable", "link", "zone"),
    [
        (":Asia/Tokyo", "zoneinfo/Europe/Berlin", "Asia/Tokyo"),
        ("UTC", "zoneinfo/Europe/Berlin", "UTC"),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "zoneinfo/Europe/Berlin", ""),
        ("", "zoneinfo/Europe/Berlin", "Europe/Berlin"),
        ("", "zoneinfo.default/Europe/Berlin", "Europe/Berlin"),
        ("", "zoneinfo/Etc/UTC", ""),
        ("", "a-copy", ""),
    ],
)
def test_the_terminal_sends_the_machines(crew, monkeypatch, tmp_path, variable, link, zone):
    (localtime := tmp_path / "localtime").symlink_to(tmp_path / link)
    monkeypatch.setattr(client, "_LOCALTIME", localtime)
    monkeypatch.setenv("TZ", variable)
    task = client.Client(api_of(crew, "olga")).send("hello")
    assert crew.store.tasks.get(task).author.time_zone == zone
