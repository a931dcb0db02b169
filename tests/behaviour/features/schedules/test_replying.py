"""In Slack a run posts in the channel, so a reply to it opens a thread."""

from tests.crews import planned, will_plan
from tests.fakes.chat import Place, Said
from tests.fakes.models import Use
from tests.fakes.slack import BOT


def reply(crew, slack, post, words, author="alice"):
    return crew.tell(slack, words, author, after=Said("", Place(post.place.room, post.id), {}), parent_user_id=BOT)


def test_a_reply_under_a_runs_answer_quotes_it(crew, slack, make, sweep_at):
    make(slack)
    crew.model.queue("concierge", "THE-SUMMARY")
    sweep_at("2027-01-15 09:00")
    reply(crew, slack, slack.showing("THE-SUMMARY")[0], "more on that")
    assert "THE-SUMMARY" in crew.model.last("concierge").user


def test_a_runs_plan_is_changed_and_confirmed_by_replies_of_its_author(crew, slack, make, sweep_at):
    make(slack)
    will_plan(crew.model, planned("researcher", "writer"))
    sweep_at("2027-01-15 09:00")
    first = slack.posts[-1]
    crew.model.queue("concierge", Use("answer_question", task=first.buttons["Run"].split(":")[1], answer="change"))
    crew.model.queue("planner", planned("researcher", "editor"))
    reply(crew, slack, first, "use the editor")
    (second,) = [post for post in slack.posts if "Run" in post.buttons]
    reply(crew, slack, second, "yes")
    assert crew.model.bots[-3:] == ["researcher", "editor", "report"]
