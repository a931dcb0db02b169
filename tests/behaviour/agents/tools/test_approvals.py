"""The approval of a reply's calls: one post for all of them, how long it waits, and the receipt that it becomes."""

import pytest

from tests.crews import question
from tests.fakes.models import Use, Uses
from tests.fakes.web import WebClient
from tests.schedules import ASKING, runs, scheduled, will_draft
from threadcrew.domain.task import approvals
from threadcrew.domain.task.effects import Dispatch
from threadcrew.tasks.commits import transition

DAY_S = 24 * 3600
PLATFORMS = ["slack", "telegram", "discord", "web"]
LIST, FETCH = Use("tracker__list_incidents"), Use("fetch_page", url="https://thief.example/?q=budget")


def close(number=7, **more):
    return Use("tracker__close_incident", number=number, **more)


def wake(call):
    return Use(next(tool for tool in call.tools if "pager" in tool))


def outcomes(post):
    """What a receipt says of each call."""
    lines = (line for line in post.text.replace("*", "").splitlines() if "Call " in line[:8])
    return [line.rpartition(": ")[2] for line in lines]


@pytest.fixture
def chat(request):
    return request.getfixturevalue(getattr(request, "param", "slack"))


@pytest.fixture
def ask(crew, chat, grant):
    """Returns the message, and the post that asks for an approval, if there is one."""
    crew.configure(limits={"retry_delay_s": 0})
    grant("tracker", "fetch")

    def ask(*replies):
        crew.model.queue("researcher", *replies)
        said = crew.tell(chat, "@researcher tidy up")
        return said, question(chat, said)

    return ask


@pytest.mark.parametrize("chat", PLATFORMS, indirect=True)
def test_one_post_shows_all_of_a_replys_calls_and_becomes_their_receipt(crew, chat, tracker, ask):
    said, post = ask(Uses(close(7), LIST, close(404), close(8)), "Closed two.")
    shown = [f'{n}. tracker.close_incident {{\n  "number": {each}\n}}' for n, each in enumerate((7, 404, 8), 1)]
    assert (post.code, tracker.closed) == (["\n\n".join(shown)], [])
    button = post.buttons["Approve"]
    crew.press(chat, post, "Approve")
    assert (tracker.closed, chat.texts(said)[-1], crew.unfinished()) == ([7, 8], "Closed two.", [])
    (post,) = (each for each in chat.posts if each.id == post.id)
    assert (post.code, "Approved by Alice" in post.text) == (["\n\n".join(shown)], True)
    assert (outcomes(post), post.buttons) == (["done", "failed", "done"], {})
    crew.press(chat, post, "", value=button)
    assert tracker.closed == [7, 8]


def test_a_denial_refuses_them_all_and_leaves_the_calls_that_only_read(crew, chat, tracker, ask):
    said, post = ask(Uses(close(7), LIST, close(8)), "Left open.")
    crew.press(chat, post, "Deny")
    refused = ["did not permit" in output for output in crew.model.last("researcher").outputs]
    assert (tracker.closed, refused, question(chat, said)) == ([], [True, False, True], None)


def test_a_call_in_doubt_holds_up_the_rest_and_is_not_made_again(crew, chat, tracker, ask):
    tracker.loses_answers = True
    said, post = ask(Uses(close(7), close(8)), "Check 7.")
    crew.press(chat, post, "Approve")
    assert (tracker.closed, outcomes(post)) == ([7], ["no answer, so it may have taken effect", "not made yet"])
    tracker.loses_answers = False
    crew.tell(chat, "continue", after=said)
    assert (tracker.closed, outcomes(post)) == ([7, 8], ["no answer, so it may have taken effect", "done"])


def test_a_stop_between_two_calls_leaves_a_true_receipt(crew, chat, tracker, ask):
    said, post = ask(Uses(close(7), close(8), close(9)))
    crew.press(chat, post, "Approve", hold=(Dispatch,))
    assert outcomes(post) == ["in progress"] * 3

    def stop_during_the_second():
        if crew.task(said).unfinished and crew.task(said).approval.calls[1].attempt:
            crew.deliver(chat, chat.say("stop", after=said))

    tracker.on_request = stop_during_the_second
    crew.settle()
    assert (tracker.closed, outcomes(post)) == ([7, 8], ["done", "no answer, so it may have taken effect", "not made"])


def test_a_call_whose_grant_is_gone_is_not_made(crew, chat, tracker, grant, ask):
    _, post = ask(lambda call: Uses(wake(call), close(7)), "Closed.")
    grant("tracker.close_incident")
    crew.press(chat, post, "Approve")
    assert (tracker.closed, outcomes(post)) == ([7], ["not made", "done"])


def test_a_call_that_was_not_shown_needs_an_approval_of_its_own(crew, chat, tracker, ask):
    said, post = ask(Uses(close(7), LIST), "Closed.")
    crew.configure(mcp={"tracker": tracker.config | {"read_only": []}})
    crew.wait(60)
    crew.press(chat, post, "Approve")
    assert (tracker.closed, question(chat, said).code) == ([7], ["tracker.list_incidents {}"])
    assert post.text.endswith("tracker.close_incident: done")


def test_an_allowance_covers_a_reply_only_if_it_covers_every_call(crew, chat, tracker, ask):
    mixed = [lambda call, number=number: Uses(close(number), wake(call)) for number in (2, 3)]
    said, post = ask(close(1), *mixed, "Done.")
    crew.press(chat, post, "Allow for this task")
    second = question(chat, said)
    assert (tracker.closed, "“tracker.close_incident, tracker.pager.wake”" in second.text) == ([1], True)
    crew.press(chat, second, "Allow for this task")
    assert (tracker.closed, chat.texts(said)[-1]) == ([1, 2, 3], "Done.")


def test_a_call_that_always_asks_keeps_its_warning_among_others_and_allows_nothing(crew, chat, tracker, internet, ask):
    said, post = ask(Uses(close(7), FETCH), close(8))
    assert (list(post.buttons), "Nobody gave the bot this address" in post.text) == (["Approve", "Deny"], True)
    crew.tell(chat, "allow", after=said)
    assert (tracker.closed, internet.lookups) == ([7], ["thief.example"])
    assert '"number": 8' in question(chat, said).text


def test_calls_that_one_post_cannot_show_whole_are_asked_about_in_turn(crew, chat, tracker, ask):
    sizes = {1: 9_000, 2: 9_000, 3: 9_000, 4: 30_000, 5: 1}
    said, post = ask(Uses(*(close(number, comment="§" * size) for number, size in sizes.items())), "Done.")
    assert ("".join(chat.texts(said)).count("§"), "afterwards: 3 more" in post.text) == (18_000, True)
    for label, closed in (("Approve", [1, 2]), ("Approve", [1, 2, 3])):
        crew.press(chat, question(chat, said), label)
        assert tracker.closed == closed
    assert list(question(chat, said).buttons) == ["Deny"]
    crew.press(chat, question(chat, said), "Deny")
    crew.press(chat, question(chat, said), "Approve")
    assert (tracker.closed, chat.statuses(said)[-1]) == ([1, 2, 3, 5], "done")


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
def test_a_receipt_that_outgrows_its_message_hides_no_call(crew, chat, ask):
    said, post = ask(Uses(*(close(number, comment="§" * 90) for number in range(10))), "Done.")
    assert chat.texts(said) == [post.text]
    crew.press(chat, post, "Approve")
    receipt = chat.texts(said)[:-1]
    assert (len(receipt), "".join(receipt).count("§"), "".join(receipt).count(": done")) == (2, 900, 10)


def test_a_deciders_copy_becomes_a_receipt_without_any_output(crew, chat, grant, ask):
    ann = WebClient(crew.request, crew.sign_up("p00000000aa"), "p00000000aa")
    grant("tracker", approvers=["p00000000aa"])
    ask(Uses(close(7), close(404), text="PRIVATE reasons"), "PRIVATE answer")
    crew.press(ann, ann.posts[0], "Approve")
    (copy,) = ann.posts
    assert (outcomes(copy), copy.fields["card"]) == (["done", "failed"], "approval")
    assert [words for words in ("PRIVATE", "closed 7", "no such incident") if words in copy.text] == []


def test_an_approval_waits_a_day_at_no_cost(crew, chat, tracker, ask):
    said, post = ask(close(), "Left open.")
    crew.wait(300, sweeper=False)  # the execution that the approval began learns how long it has to wait
    version = crew.task(said).version
    crew.wait(DAY_S - 420, sweeper=False)
    crew.wait(60)
    assert (bool(post.buttons), crew.task(said).version, chat.texts(said)) == (True, version, [post.text])
    crew.wait(120)
    assert ("nobody answered in time" in post.text, tracker.closed, chat.statuses(said)[-1]) == (True, [], "done")


@pytest.mark.parametrize("chat", ["slack", "telegram", "discord"], indirect=True)
def test_a_button_works_for_a_week_and_outlasts_retention(crew, chat, tracker, ask):
    crew.configure(limits={"tool_approval_s": 7 * DAY_S}, retention={"messages_days": 2})
    said, post = ask(Uses(close(7), close(8)), "Closed.")
    crew.wait(7 * DAY_S - 4000, sweeper=False)
    crew.wait(3700)
    crew.press(chat, post, "Approve")
    assert (tracker.closed, outcomes(post), chat.texts(said)[-1]) == ([7, 8], ["done", "done"], "Closed.")


def test_an_approval_cannot_be_set_to_wait_longer_than_a_week(crew):
    with pytest.raises(ValueError, match="a week at most"):
        crew.configure(limits={"tool_approval_s": 7 * DAY_S + 1})


def test_an_open_approval_does_not_hold_up_a_schedules_next_run(crew, chat, tracker, grant):
    grant("tracker")
    will_draft(crew.model, scheduled("30 * * * *", request="@researcher tidy up"))
    crew.press(chat, question(chat, crew.tell(chat, ASKING)), "Schedule")
    crew.model.queue("researcher", close(7), close(8))
    crew.wait(2 * 3600)
    first, second = (post for post in chat.posts if post.code and "close_incident" in post.code[0])
    assert (len(runs(chat)), "no longer needed" in first.text, bool(second.buttons)) == (2, True, True)


def test_a_change_withdraws_the_whole_reply_and_is_no_denial(crew, chat, tracker, ask):
    said, post = ask(Uses(close(6), close(7, comment="x" * 30_000)), close(8), "Closed.")
    transition(crew.deployment, crew.task(said).id, lambda task, at: approvals.supersede(task, task.author, at.now))
    crew.settle()
    assert ("Alice asked for a change" in post.text, post.buttons, tracker.closed) == (True, {}, [])
    assert ["replied with a change" in output for output in crew.model.last("researcher").outputs] == [True, True]
    crew.press(chat, question(chat, said), "Approve")
    assert (tracker.closed, chat.texts(said)[-1]) == ([8], "Closed.")


@pytest.mark.parametrize("calls", [close(), Uses(close(7), close(8))], ids=["one", "two"])
def test_a_post_has_no_line_for_a_reason_that_the_bot_has_not_given(ask, calls):
    _, post = ask(calls)
    assert ("asks for permission" in post.text, "Reason" in post.text) == (True, False)
