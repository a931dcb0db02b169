"""A step that awaits an approval has stored all that its model saw. A deletion reaches that too."""

from tests.behaviour.app.test_erasure import FILE, MARK, copies, delete
from tests.crews import question
from tests.fakes.models import Use

CLOSE = Use("tracker__close_incident", number=7)


def test_a_step_goes_on_without_a_message_of_its_history(crew, slack, use, api, grant):
    use(api)
    grant("tracker")
    crew.model.reply = "Fine."
    root = crew.tell(slack, "@writer hello")
    secret = crew.tell(slack, MARK, "bob", after=root, mention=False, files=[FILE])
    crew.model.queue("researcher", Use("open_file", name="html"), CLOSE, "Closed.")
    said = crew.tell(slack, "@researcher tidy up", after=root)
    assert [key for key in copies(crew) if "TRANSCRIPT" in repr(key)]
    delete(crew, slack, secret)
    assert copies(crew) == []
    crew.press(slack, question(slack, said), "Approve")
    last = crew.model.last("researcher")
    assert (MARK in last.user, "has been deleted" in last.outputs[0], slack.texts(said)[-1]) == (False, True, "Closed.")


def test_a_deleted_request_takes_its_tool_calls_and_its_approval_with_it(crew, slack, grant):
    grant("tracker")
    crew.model.queue("researcher", Use("tracker__close_incident", number=7, note=MARK))
    said = crew.tell(slack, f"@researcher close it with {MARK}")
    post = question(slack, said)
    delete(crew, slack, said)
    assert (copies(crew), crew.task(said).state, post.buttons) == ([], "stopped", {})
    assert [call.tool for call in crew.store.tasks.transcripts(crew.task(said))[0].calls] == ["tracker__close_incident"]
