"""The stack that an export came from may have finished the work that was under way, or be gone for good."""

import pytest

from tests.behaviour.features.webchat.conftest import Someone
from tests.compatibility.recordings import SWEPT_WITHIN_S
from tests.compatibility.storage import EmbeddedStorage, Snapshot, Storage
from tests.crews import question
from tests.stack import Stack
from threadcrew.domain.task.effects import Dispatch
from threadcrew.store import archive
from threadcrew_infra.exports import transfer

PAUSED, HELD_BACK = "may have answered it already", "If an answer is missing"


@pytest.mark.parametrize("options", [[], ["--run-schedules"]], ids=str)
def test_a_task_under_way_is_paused_until_its_author_continues_it(crew, web, release, earlier, import_with, options):
    printed, said = import_with([], options), earlier(release.scene["interrupted"])
    crew.model.queue("editor", "THE-EDIT")
    crew.wait(SWEPT_WITHIN_S)
    (told,) = web.texts(said)
    assert (PAUSED in told, "editor" in crew.model.bots, said.task in printed) == (True, False, True)
    crew.tell(web, "continue", after=said)
    crew.wait(SWEPT_WITHIN_S)
    assert (web.texts(said).count("THE-EDIT"), web.statuses(said)[-1]) == (1, "done")


@pytest.mark.parametrize("is_approved_first", [False, True])
def test_a_task_that_awaited_an_approval_acts_only_once_it_is_continued_and_approved(
    crew, web, services, release, earlier, import_with, is_approved_first
):
    import_with([])
    said = earlier(release.scene["approval"])
    crew.model.queue("operator", "It is closed.")
    crew.wait(SWEPT_WITHIN_S)
    words = [lambda: crew.tell(web, "continue", after=said), lambda: crew.press(web, question(web, said), "Approve")]
    words.pop(is_approved_first)()
    assert services.tracker.closed == []
    words.pop()()
    crew.wait(SWEPT_WITHIN_S)
    assert (services.tracker.closed, web.statuses(said)[-1]) == ([7], "done")


def test_an_unsent_post_is_held_back_and_its_conversation_told_once(crew, services, import_with):
    printed = import_with([], [])
    crew.wait(SWEPT_WITHIN_S)
    (told,) = services.slack.posts
    assert (HELD_BACK in told.text, "--take-over" in printed) == (True, True)


def test_taking_over_afterwards_sets_all_going(crew, web, services, release, earlier, import_with):
    printed, said = import_with([], ["--take-over"]), earlier(release.scene["interrupted"])
    crew.model.queue("editor", "THE-EDIT")
    crew.wait(SWEPT_WITHIN_S)
    assert [post.text for post in services.slack.posts].count("THE-UNSENT-ANSWER") == 1
    assert (web.texts(said).count("THE-EDIT"), "held back" in printed, said.task in printed) == (1, False, False)


def test_taking_over_afterwards_leaves_a_step_that_may_have_acted_paused(crew, import_with):
    printed = import_with([], ["--take-over"])
    (task,) = (task for task in crew.store.tasks.unfinished() if task.id in printed)
    assert (task.state, task.reason.key) == ("paused", "reason.may_have_acted")


@pytest.mark.usefixtures("aws")
def test_a_post_that_was_taken_over_and_sent_does_not_come_back_with_another_import(release):
    storage = Storage()
    target = storage.simulation()

    def unsent():
        transfer.import_into(storage.archive, target.deployment, release.path / "export.gz", merge=True, take_over=True)
        return [post for post in map(archive.post_of, storage.archive.items()) if post and "UNSENT" in repr(post)]

    (post,) = unsent()
    batch = target.store.batch(target.clock())
    batch.delete_outgoing(post)
    batch.commit()
    assert unsent() == []


def test_a_task_that_waited_for_its_turn_is_paused_too(crew, tmp_path, tmp_path_factory):
    source, target = (EmbeddedStorage(tmp_path_factory.mktemp(name)) for name in ("source", "target"))
    alice = Someone(first := source.simulation(), "alice")
    alice.send("alice", "@writer one", hold=Dispatch)
    first.clock.now += 60
    alice.send("alice", "@editor two", hold=Dispatch)
    assert sorted(task.state for task in first.store.tasks.unfinished()) == ["running", "waiting"]
    transfer.export(source.archive, source.blobs, tmp_path / "all.gz")
    transfer.import_into(target.archive, target.simulation().deployment, tmp_path / "all.gz", merge=False)
    Snapshot(target).load_into(crew)
    crew.wait(SWEPT_WITHIN_S)
    assert ([task.state for task in crew.store.tasks.unfinished()], crew.model.calls) == (["paused", "paused"], [])


def test_the_command_pauses_and_takes_over_on_one_machine(release, tmp_path):
    task = release.scene["interrupted"]["id"]
    with Stack(tmp_path) as stack:
        stack.start()
        paused, taken = (stack.run("import", release.path / "export.gz", *more) for more in ([], ["--take-over"]))
    assert (paused.returncode, taken.returncode, task in paused.stdout, task in taken.stdout) == (0, 0, True, False)
