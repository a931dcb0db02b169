"""A deleted message leaves the state directory."""

from tests.fakes.chat import Sent
from tests.stack import until


def test_no_file_of_the_state_directory_holds_it(alone):
    def holders():
        return [path for path in alone.state.path.rglob("*") if path.is_file() and b"XYLOPHONE" in path.read_bytes()]

    alone.start()
    alone.model.reply = "Fine."
    said = alone.slack.say("XYLOPHONE", files=[Sent("a.txt", b"XYLOPHONE")])
    alone.deliver(alone.slack, said)
    alone.outcome(alone.slack, said)
    assert holders()
    assert alone.request(*alone.slack.webhook(alone.slack.delete(said)))[0] == 200
    alone.sweep()
    until(lambda: not holders())
