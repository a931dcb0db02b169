"""The state directory of release 0.1.0, as its `threadcrew up` saved it, on the embedded engine.

The archive leaves out what the emulator saved of services that hold no data of ours.
"""

import json
import subprocess
import sys
import tarfile
from hashlib import sha256
from pathlib import Path

import pytest

from tests.stack import Stack
from threadcrew.engines.embedded.storage import Storage
from threadcrew.store.archive import key_of
from threadcrew_infra.local import migration
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

SAVED = Path(__file__).parent / "releases/0.1.0/state.tar.gz"
NOTE = b"The cellar key hangs behind the clock.\n"


class Interrupted(BaseException):
    pass


@pytest.fixture
def state(tmp_path):
    with tarfile.open(SAVED) as archive:
        archive.extractall(tmp_path / ".threadcrew", filter="data")
    return StateDirectory(tmp_path / ".threadcrew")


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def saved_items(state):
    (table,) = json.loads((state.path / "aws/dynamodb.json").read_bytes())["payload"]["tables"]["data"].values()
    return {key_of(item): item for items in table["items"].values() for item in items.values()}


def check_is_whole(state, saved):
    storage = Storage(state.path)
    moved = {key_of(item): item for item in storage.archive.items()}

    def has_its_body(key):
        return saved[key]["body_object"]["S"].endswith(sha256(moved[key]["body"]["S"].encode()).hexdigest())

    large = [key for key, item in saved.items() if "body_object" in item]
    assert {key: item for key, item in saved.items() if key not in large}.items() <= moved.items()
    assert (len(moved), bool(large), all(map(has_its_body, large))) == (
        len(saved),
        True,
        True,
    )
    assert json.loads(storage.read_secret("MODEL_KEYS"))["spare"]["api_key"] == "key-of-the-recording"
    assert NOTE in files_in(state.path / "files").values()
    assert not [path for path, content in files_in(state.path).items() if b"key-of-the-recording" in content]


def test_every_record_file_and_secret_arrives_and_no_secret_stays_in_the_clear(state):
    saved = saved_items(state)
    migration.migrate(state)
    check_is_whole(state, saved)


@pytest.mark.parametrize(
    ("step", "calls"),
    [("_with_body", 5), ("_saved", 2), ("rename_durably", 0), ("rename_durably", 1), ("shutil.rmtree", 1)],
)
def test_a_migration_that_is_interrupted_is_finished_by_the_next_start(state, monkeypatch, step, calls):
    saved, old, made = saved_items(state), files_in(state.path / "aws"), []
    owner, name = (migration.shutil, "rmtree") if "." in step else (migration, step)
    real = getattr(owner, name)

    def interrupting(*arguments, **options):
        if len(made) == calls:
            raise Interrupted
        made.append(arguments)
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):  # noqa: PT012
        patch.setattr(owner, name, interrupting)
        migration.migrate(state)
    assert old in (files_in(state.path / "aws"), files_in(state.path / "aws.migrated"))
    migration.migrate(state)
    check_is_whole(state, saved)


def test_damaged_files_are_named_and_stay_as_they_are(state):
    (table := state.path / "aws/dynamodb.json").write_bytes(table.read_bytes()[:-50])
    before = files_in(state.path)
    with pytest.raises(Problem, match=r"damaged.*Its data is as it was"):
        migration.migrate(state)
    assert before.items() <= files_in(state.path).items()


def test_a_directory_whose_first_run_was_killed_starts_anew(state):
    for saved in (state.path / "aws").iterdir():
        saved.unlink()
    migration.migrate(state)
    assert list(Storage(state.path).archive.items()) == []


def test_the_owner_finds_their_token_their_messages_and_their_file(state, tmp_path):
    token = {"authorization": f"Bearer {state.owner_token.read_text().strip()}"}
    with Stack(tmp_path) as stack:
        stack.start()
        messages = json.loads(stack.request("/api/v1/rooms/owner/messages", token, None)[1])["messages"]
        (note,) = (each for each in messages if each["text"] == "@writer keep this note")
        path = f"/api/v1/rooms/owner/messages/{note['id']}/files/{note['files'][0]['id']}"
        assert stack.http.get(stack.url + path, headers=token, follow_redirects=True).content == NOTE
        assert stack.http.put(f"{stack.url}/api/v1/people/slack:U0GUEST", headers=token).status_code == 200


def test_a_disk_that_fills_up_at_the_last_moment_leaves_the_old_data_whole(state):
    """A limit on the size of files stands for the disk."""
    saved, old = saved_items(state), files_in(state.path / "aws")
    program = f"""
import resource
from threadcrew.engines.embedded.database import Database
from threadcrew_infra.local.migration import StateDirectory, Path, migrate
def before_it(close, limit=(1, resource.RLIM_INFINITY)):
    return lambda self: (resource.setrlimit(resource.RLIMIT_FSIZE, limit), close(self))
Database.empty_log, Database.close = before_it(Database.empty_log), before_it(Database.close)
migrate(StateDirectory(Path({str(state.path)!r})))"""
    assert (
        "could not be upgraded"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )
    assert files_in(state.path / "aws") == old
    migration.migrate(state)
    check_is_whole(state, saved)
