"""An agent's commands and its author's hint, between the host's program and a stack."""

from datetime import UTC, datetime, timedelta

from tests.stack import until


def test_an_agent_asks_and_gets_the_reply_and_a_changed_approval_in_its_session(stack, machine):
    machine.start()
    stack.slack.say("We meet in Lisbon", "bob", mention=False)
    said = stack.tell(stack.slack, '@coder do threadcrew-ask "In $(threadcrew-room | grep -o Lis.on)?" >/dev/null')
    until(lambda: stack.slack.showing("In Lisbon?"))
    stack.tell(stack.slack, "ask touch beta", after=said)
    until(lambda: any("THE-REASON" in text for text in stack.slack.texts(said)))
    stack.tell(stack.slack, "recall", after=said)
    (answer,) = until(lambda: stack.slack.showing("earlier: do threadcrew-ask"))
    assert ("ask touch beta;" in answer.text, (machine.work / "beta").exists()) == (True, False)
    stack.tell(stack.slack, "do threadcrew-pass writer", after=said)
    until(lambda: stack.slack.showing("coder has passed this request on to writer."))


def test_an_agent_waits_for_a_reply_and_goes_on_after_its_host_was_killed(stack, machine):
    machine.start()
    deadline = (datetime.now(UTC) + timedelta(days=2)).date()
    once = f"rmdir waited || (mkdir waited; threadcrew-wait {deadline} --reply-from Bob)"
    said = stack.tell(stack.slack, f"@coder do {once} # <@U0BOB>")
    until(lambda: stack.slack.showing("waiting for a reply from Bob") and not machine.journal)
    machine.stop(kill=True)
    stack.tell(stack.slack, "Fine", "bob", after=said, mention=False)
    until(lambda: stack.slack.showing("Bob has replied"))
    machine.start()
    until(lambda: stack.slack.statuses(said)[-1:] == ["done"])
