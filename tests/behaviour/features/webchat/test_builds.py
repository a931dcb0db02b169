import pytest

from tests.behaviour.features.builds.conftest import chat, host  # noqa: F401
from tests.builds import contracted, will_contract, will_propose


@pytest.fixture
def version(crew, host, alice, room):  # noqa: F811
    """Alice has it built in her group, by replying to its report."""
    will_propose(crew.model)
    alice.send(room, "/ask discuss a todo app, then build it")
    alice.press(room, alice.card(room, "plan"), "Run")
    will_contract(crew.model, contracted())
    alice.send(room, "go ahead and build this", quote=alice.card(room, "report")["id"])
    alice.press(room, alice.card(room, "contract"), "Build")
    host.check()
    (build,) = alice("GET", "/builds")["builds"]
    return f"/builds/{build['project']}/versions/1"


def test_a_reply_to_a_delivery_asks_for_the_next_version(crew, alice, room, version):
    will_contract(crew.model, contracted())
    alice.send(room, "change the header", quote=alice.card(room, "delivery")["id"])
    contract = alice.card(room, "contract")
    assert ("the last version, todo-v1-source.zip" in contract["text"], len(contract["buttons"])) == (True, 3)


def test_a_versions_files_download_from_the_chat_after_others_have_expired(crew, bob, room, version):
    crew.clock.now += (crew.deployment.settings.retention.files_days + 1) * 24 * 3600
    crew.wait(660)
    paths = [f"/rooms/{room}/messages/{m['id']}/files/{file['id']}" for m in bob.messages(room) for file in m["files"]]
    assert [bob.raw("GET", path)["statusCode"] for path in paths] == [302] * 5


def test_erasing_a_room_leaves_the_files_of_its_versions(crew, alice, room, version):
    alice.send(room, "mine", files=[upload := alice.file(room, "a.txt", b"words")])
    alice("DELETE", f"/rooms/{room}")
    crew.wait(120)
    whole = alice("GET", version)
    assert (crew.store.rooms.get(room).members, upload in crew.blobs.objects) == ({}, False)
    assert [file["kept"] and file["id"] in crew.blobs.objects for file in whole["files"]] == [True] * 5
    assert crew.open_preview(whole["preview"]["url"]).status_code == 200
