"""What a release after 0.1.0 left of the features that 0.1.0 lacks goes on after an upgrade."""

import json
import tarfile
from contextlib import closing

from tests.compatibility.recordings import on_releases, recordings
from tests.compatibility.storage import is_counter
from tests.compatibility.test_records import stored_body
from tests.schedules import NOTE, reminders
from tests.triggers import fire
from tests.waits import DAY, skip
from threadcrew.engines.embedded.storage import SECRETS, Storage
from threadcrew.store.archive import key_of

pytestmark = on_releases(recordings()[1:])


def test_a_bots_question_is_answered_by_its_old_button(crew, web, release, earlier, upgraded):
    said = earlier(release.scene["question"])
    (asking,) = (post for post in web.posts if "South" in post.buttons)
    crew.model.queue("researcher", "THE-OFFICE")
    crew.press(web, asking, "South")
    assert (web.texts(said)[-1], "South" in crew.model.last("researcher").notes[-1]) == ("THE-OFFICE", True)


def test_a_wait_ends_and_a_reminder_comes_at_their_time(crew, web, release, earlier, upgraded):
    said = earlier(release.scene["wait"])
    crew.model.queue("researcher", "THE-SECOND-LOOK")
    skip(crew, DAY / 2)
    assert (reminders(web), "researcher" in crew.model.bots) == ([], False)
    skip(crew, DAY)
    assert (web.texts(said).count("THE-SECOND-LOOK"), [NOTE in post.text for post in reminders(web)]) == (1, [True])


def test_a_saved_crew_runs(crew, web, release, upgraded):
    said = crew.tell(web, f"@{release.scene['saved_crew']}")
    assert (crew.model.bots[:2], web.statuses(said)[-1]) == (["researcher", "writer"], "done")


def test_a_trigger_takes_a_new_event_and_knows_an_old_one(crew, release, upgraded):
    old, new = fire(crew, "THE-EARLIER-EVENT", release.scene["event"]), fire(crew, "THE-LATER-EVENT", "another")
    assert (old.outcome, new.outcome) == ("duplicate", "task")


def test_the_embedded_engines_folder_opens_with_its_records_secrets_and_files(release, tmp_path):
    with tarfile.open(release.path / "embedded.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    items = {key_of(line["item"]): line["item"] for line in release.lines("stack/table.jsonl")}
    bodies = {key: json.loads(stored_body(item, release.bucket)) for key, item in items.items() if not is_counter(item)}
    storage = Storage(tmp_path)
    with closing(storage.database):
        assert set(map(key_of, storage.archive.items())) == set(items)
        assert {key: json.loads(body) for key, body in storage.table.get_many(list(bodies)).items()} == bodies
        assert {name: storage.read_secret(name) for name in SECRETS} == release.secrets
        assert b"".join(storage.blobs.read(release.scene["file"]["file"])) == b"THE-NOTES"
