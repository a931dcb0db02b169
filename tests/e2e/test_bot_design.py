"""Bots made by asking, on the local stack. `tests/behaviour/features/bot_design/` has each rule by itself."""

from tests.crews import question
from tests.designs import about, create, will_design
from tests.fakes.models import Use
from tests.stack import on_both_engines, until


@on_both_engines
def test_three_bots_with_a_failure_at_the_second_and_then_a_refused_and_a_confirmed_deletion(stack):
    slack, model, store = stack.slack, stack.model, stack.deployment.store
    batch = store.batch(stack.deployment.clock())
    batch.put_person(store.people.get("slack:U0ALICE").replace(creates_bots=True))
    batch.commit()

    def ask(reply, author="alice"):
        will_design(model, reply)
        return stack.tell(slack, "about our bots", author)

    def press(said, label):
        post = until(lambda: question(slack, said))
        stack.deliver(slack, slack.press(post, post.buttons[label], "alice"))

    def made():
        return list(store.bots.cards_named(["first", "second", "third"]))

    model.queue("checker", Use("verdict", finding="done"), *[Use("verdict", finding="refusal")] * 3)
    said = ask(create("first", "second", "third"))
    press(said, "Create")
    until(lambda: slack.showing("@second has failed its trial"))
    assert made() == ["first"]

    stack.tell(slack, "continue", after=said)
    until(lambda: slack.statuses(said)[-1] == "done")
    assert (sorted(made()), model.bots.count("first")) == (["first", "second", "third"], 1)
    assert stack.outcome(slack, stack.tell(slack, "@second hello")) == "done"
    assert slack.showing("second answers: hello")

    assert stack.outcome(slack, refused := ask(about("delete", "second"), "bob")) == "failed"
    assert "You did not create @second" in slack.texts(refused)[0]
    for name in ("first", "second", "third"):
        press(ask(about("delete", name)), "Delete")
        until(lambda name=name: slack.showing(f"@{name} is deleted"))
    assert made() == []
