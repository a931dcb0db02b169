"""An agent asks, and a person answers."""

import re

import pytest

from tests.behaviour.cast import id_of
from tests.crews import question
from tests.fakes import discord as discord_fake
from tests.fakes import slack as slack_fake


@pytest.fixture
def asked(crew, chat, host):
    """The message, the post that asks, and the step."""
    said = crew.tell(chat, "@coder clean up")
    host.ask("rm -r build", directory="/srv/app", reason="It is stale")
    return said, question(chat, said), host.held[0]


def test_a_request_is_a_post_in_the_thread_with_what_it_is_about(chat, asked):
    said, post, step = asked
    assert list(post.buttons) == ["Approve", "Allow for this task", "Deny"]
    assert (post.code, "/srv/app" in post.text, "It is stale" in post.text) == (["rm -r build"], True, True)
    assert ("cut short" in post.text, step.verdicts, chat.statuses(said)[-1]) == (False, {}, "asking")


@pytest.mark.parametrize(("label", "permitted"), [("Approve", True), ("Allow for this task", True), ("Deny", False)])
def test_a_press_reaches_the_host_and_the_post_says_who_it_was(crew, chat, asked, label, permitted):
    _, post, step = asked
    crew.press(chat, post, label)
    assert (step.verdicts, post.buttons) == ({1: permitted}, {})
    assert f"{'Approved' if permitted else 'Denied'} by Alice" in post.text


def test_a_denial_is_an_outcome_even_if_the_agent_then_says_nothing(crew, chat, host, asked):
    said, post, _ = asked
    crew.press(chat, post, "Deny")
    host.finish("")
    assert chat.texts(said)[-1] == "An action that coder asked for was not permitted."
    assert (chat.statuses(said)[-1], len(host.taken)) == ("done", 1)


def test_a_token_is_random_and_good_once_for_its_own_request(crew, chat, host, asked):
    said, post, step = asked
    approve = post.buttons["Approve"]
    crew.press(chat, post, "", value=approve[:-4] + "0000")
    assert step.verdicts == {}
    crew.press(chat, post, "Deny")
    crew.press(chat, post, "", value=approve)
    host.ask("rm -r /")
    crew.press(chat, post, "", value=approve)
    assert step.verdicts == {1: False}
    assert question(chat, said).buttons["Approve"][-32:] != approve[-32:]
    assert "answered, or has expired" in chat.ephemeral_messages[-1][1]


def test_anyone_else_is_told_privately_and_an_owner_may_press(crew, chat, asked):
    _, post, step = asked
    posts = len(chat.posts)
    crew.press(chat, post, "Approve", "bob")
    assert (step.verdicts, len(chat.posts), chat.ephemeral_messages[-1][0]) == ({}, posts, "bob")
    crew.press(chat, post, "Approve", "olivia")
    assert step.verdicts == {1: True}


def test_approvers_take_the_authors_place(crew, chat, configure, asked):
    configure({"approvers": ["u0carol", 333, discord_fake.PEOPLE["carol"], id_of(chat, "carol")]})
    _, post, step = asked
    crew.press(chat, post, "Approve")
    assert (step.verdicts, "Only this bot's approvers" in chat.ephemeral_messages[-1][1]) == ({}, True)
    crew.press(chat, post, "Approve", "carol")
    assert step.verdicts == {1: True}


def test_it_can_be_typed_but_not_by_a_bare_yes_or_by_a_model(crew, platform, host):
    said = crew.tell(platform, "@coder clean up")
    host.ask()
    crew.tell(platform, "yes", after=said)
    assert host.held[0].verdicts == {}
    crew.tell(platform, "Approve", after=said)
    assert host.held[0].verdicts == {1: True}


def test_a_typed_word_does_not_approve_what_was_asked_after_it_was_written(crew, chat, host, asked):
    said, post, step = asked
    early = chat.say("approve", after=said)
    crew.press(chat, post, "Approve")
    host.ask("rm -r /")
    crew.deliver(chat, early)
    crew.settle()
    assert step.verdicts == {1: True}


def test_allowing_covers_that_bots_actions_of_that_kind_in_that_task(crew, slack, host):
    said = crew.tell(slack, "@coder @tester work")
    host.ask()
    crew.press(slack, question(slack, said), "Allow for this task")
    host.ask("make")
    assert (host.held[0].verdicts, question(slack, said)) == ({1: True, 2: True}, None)
    host.ask("a.py", "edit")
    assert question(slack, said)
    host.finish()
    host.ask("TESTERS")
    assert question(slack, said).code == ["TESTERS"]

    other = crew.tell(slack, "@coder again")
    host.finish()
    host.ask("ANOTHER-TASK")
    assert question(slack, other).code == ["ANOTHER-TASK"]


@pytest.mark.parametrize(("kind", "words"), [("screen", "everyone in this room (Slack, C0"), ("publish", "publishes")])
def test_screen_capture_and_publishing_always_ask(crew, slack, host, kind, words):
    said = crew.tell(slack, "@coder work")
    for _ in range(2):
        host.ask("THE-COMMAND", kind)
        post = question(slack, said)
        assert (list(post.buttons), words in post.text) == (["Approve", "Deny"], True)
        crew.tell(slack, "allow", "olivia", after=said)
    assert host.held[0].verdicts == {1: True, 2: True}


@pytest.mark.parametrize("verdict", ["approve", "allow"])
def test_its_author_can_deny_publishing_and_cannot_approve_it(crew, slack, host, verdict):
    said = crew.tell(slack, "@coder work")
    host.ask("git push", "publish")
    crew.tell(slack, verdict, after=said)
    assert ("You cannot approve publishing" in slack.texts(said)[-1], host.held[0].verdicts) == (True, {})
    crew.tell(slack, "deny", after=said)
    assert host.held[0].verdicts == {1: False}


def test_a_named_approver_can_approve_publishing(crew, slack, host, configure):
    configure({"approvers": ["U0ALICE"]})
    said = crew.tell(slack, "@coder work")
    host.ask("git push", "publish")
    crew.tell(slack, "approve", after=said)
    assert host.held[0].verdicts == {1: True}


def test_a_command_is_redacted_and_stays_text(crew, chat, host):
    said = crew.tell(chat, "@coder work")
    tricky = "echo '```' <think>x</think> <!channel> **a** &lt;\n```\n# b"
    host.ask(f"{tricky} {slack_fake.TOKEN} {'&' * 5000}", reason="[safe](https://evil.example) @here")
    (post,) = (post for post in chat.posts if post.buttons)
    shown = "".join(chat.texts(said)).replace("\u200b", "").replace("\u2060", "")
    assert (tricky in shown, slack_fake.TOKEN in shown, shown.count("&")) == (True, False, 5001)
    pings = getattr(chat, "pinged", "<!channel>" in post.markup)
    pings = pings(post) if callable(pings) else pings
    assert ("[safe](" in shown, bool(pings)) == (True, False)


def test_a_long_request_is_shown_whole_and_its_buttons_come_last(crew, chat, host):
    said, lines = crew.tell(chat, "@coder work"), [f"step-{number}-done" for number in range(1_200)]
    host.ask("\n".join(lines), directory="/deep" * 100 + "/THE-END")
    post = question(chat, said)
    assert (post is chat.posts[-1], "THE-END" in "".join(chat.texts(said))) == (True, True)
    crew.press(chat, post, "Approve")
    assert re.findall(r"step-\d+-done", "\n".join(chat.texts(said))) == lines
    assert (host.held[0].verdicts, "Approved by Alice" in post.text, post.buttons) == ({1: True}, True, {})


@pytest.mark.parametrize("details", [{"cut": True}, {"directory": "/deep" * 1_000}, {"command": "\0" * 5_000}], ids=len)
def test_what_is_not_shown_whole_cannot_be_approved_in_a_chat(crew, chat, host, details):
    said = crew.tell(chat, "@coder work")
    host.ask(**details)
    post = question(chat, said)
    assert (list(post.buttons), "threadcrew host status" in "".join(chat.texts(said))) == (["Deny"], True)
    for verb in ("approve", "allow"):
        assert "not shown whole" in chat.texts(crew.tell(chat, verb, after=said))[-1]
    assert host.held[0].verdicts == {}
    crew.press(chat, post, "Deny")
    assert host.held[0].verdicts == {1: False}


def test_characters_that_hide_part_of_a_command_are_shown(crew, chat, host):
    said = crew.tell(chat, "@coder work")
    host.ask("ls \u202e\x1b[2K\r\x00; rm -r /")
    assert question(chat, said).code == [r"ls \u202e\x1b[2K\r\x00; rm -r /"]


def test_the_hosts_user_may_answer_and_the_post_says_so(crew, chat, host, asked):
    _, post, _ = asked
    approve = post.buttons["Approve"]
    host.ask("rm -r build", number=1, verdict="denied")
    assert ("Denied by the host's own user, on the host" in post.text, post.buttons) == (True, {})
    crew.press(chat, post, "", value=approve)
    assert host.held[0].verdicts == {1: False}


def test_an_unanswered_request_expires_as_a_denial_and_reminders_wait_for_it(crew, chat, configure, host):
    configure(limits={"approval_s": 3000})
    said = crew.tell(chat, "@coder work")
    host.ask()
    post = question(chat, said)
    crew.wait(2990)
    assert (host.held[0].verdicts, len(chat.texts(said))) == ({}, 1)
    crew.wait(40)
    assert (host.held[0].verdicts, "nobody answered in time" in post.text, post.buttons) == ({1: False}, True, {})
    crew.wait(500)
    assert "Reminder" in chat.texts(said)[-1]


def test_an_approval_outlives_everything_but_the_table(crew, chat, host, asked):
    said, post, step = asked
    host.vanish()
    crew.lose_everything_but_the_table()
    crew.press(chat, post, "Approve")
    host.connect()
    assert step.verdicts == {1: True}
    host.finish()
    crew.wait(120)
    assert chat.texts(said)[-1] == "THE-ANSWER"


@pytest.mark.parametrize("end", ["stop", "crash", "removal"])
def test_a_request_loses_its_buttons_when_its_step_ends(crew, chat, host, asked, end):
    said, post, _ = asked
    if end == "stop":
        crew.tell(chat, "stop", after=said)
    elif end == "crash":
        host.finish("", interrupted=True)
    else:
        crew.hosts.remove("laptop")
        crew.settle()
    assert ("no longer needed" in post.text, post.buttons) == (True, {})


def test_an_interactive_tool_is_refused_in_words(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    host.ask("canvas", "interactive", verdict="refused")
    assert ("cannot show an interactive interface" in slack.texts(said)[0], question(slack, said)) == (True, None)


def test_approvals_are_audited_without_their_text(crew, chat, asked):
    said, post, _ = asked
    crew.press(chat, post, "Approve")
    audit = crew.store.audit.of_task(crew.task(said).id)
    assert [event.actor for event in audit if event.event == "approval_approved"] == [crew.task(said).author.id]
    assert "rm -r" not in repr(audit)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("PGPASSWORD=hunter2 psql", "PGPASSWORD=[redacted] psql"),
        ("psql postgres://app:hunter2@db/shop", "psql postgres://app:[redacted]@db/shop"),
        ("curl -H 'Authorization: Bearer eyJ.a.b' x", "curl -H 'Authorization: Bearer [redacted]' x"),
        ("login --password 'hunter2'", "login --password '[redacted]'"),
        ("API_TOKEN=a$(rm -r build);rm x", "API_TOKEN=[redacted]$(rm -r build);rm x"),
    ],
)
def test_a_command_is_shown_without_its_secrets_and_with_all_that_it_runs(crew, slack, host, command, shown):
    said = crew.tell(slack, "@coder work")
    host.ask(command)
    assert question(slack, said).code == [shown]
