"""What people see of our answers, questions, files and task rooms in Teams."""

import pytest

from tests.crews import planned, question, will_plan
from tests.downloads import GET, behind, links_in
from tests.fakes.chat import Place
from tests.fakes.models import Slowly
from tests.fakes.teams.state import GENERAL, GROUP, chat_id

DIRECT = chat_id("alice")
WITH_FILE = 'Here.\n<attach name="prices.csv">\npear,3\n</attach>'


def ask_for_a_plan(crew, teams, place="here", **where):
    will_plan(crew.model, planned("researcher", "writer", place=place))
    said = crew.tell(teams, "the report", **where)
    return said, question(teams, said)


def accept(crew, teams, offer):
    assert crew.deliver(teams, teams.answer_offer(offer)) == 200
    crew.settle()


@pytest.mark.parametrize("room", [GENERAL, GROUP, DIRECT])
def test_a_slow_answer_grows_in_one_message_where_it_was_asked(crew, teams, room):
    teams.keeps_rate_limits = True
    thinking = "<think>", *[1, "hm "] * 10, "</think>"
    crew.model.reply = Slowly(*thinking, "One ", 5, "two. ", 5, "Three four. ", 5, "Five six.")
    said = crew.tell(teams, "count", room=room)
    (post,) = teams.posts
    assert (post.place, post.text, teams.statuses(said)[-1]) == (said.place, "One two. Three four. Five six.", "done")
    assert len(post.versions) > 1
    assert all(post.text.startswith(version) for version in post.versions)
    assert set(teams.typing) == (set() if room == GENERAL else {said.place})
    assert "create_conversation" not in teams.calls
    assert all(f"{teams.url}{request.path}".startswith(teams.service_url) for request in teams.requests)


def test_a_plan_is_a_card_that_loses_its_buttons_and_its_checklist_is_one_message(crew, teams):
    said, plan = ask_for_a_plan(crew, teams)
    assert list(plan.buttons) == ["Run", "Change", "Cancel"]
    crew.press(teams, plan, "Run")
    (checklist,) = [post for post in teams.posts if post.is_status]
    assert (plan.buttons, crew.task(said).state, bool(checklist.versions)) == ({}, "done", True)
    assert teams.pinged(teams.posts[-1]) == ["alice"]


@pytest.mark.parametrize("takes_targeted", [True, False])
def test_a_press_by_someone_else_is_refused_to_them_alone(crew, teams, takes_targeted):
    teams.takes_targeted = takes_targeted
    _, plan = ask_for_a_plan(crew, teams)
    before = len(teams.posts)
    crew.press(teams, plan, "Run", "bob")
    told = [person for person, _ in teams.ephemeral_messages], [post.place for post in teams.posts[before:]]
    assert told == ((["bob"], []) if takes_targeted else ([], [Place(chat_id("bob"))]))
    assert "Run" in plan.buttons


def test_a_task_room_is_a_new_thread_that_we_say_we_cannot_delete(crew, teams):
    said, plan = ask_for_a_plan(crew, teams, "room")
    crew.press(teams, plan, "Run")
    ((room, name),) = teams.rooms.items()
    assert (room.room, name, crew.task(said).state) == (GENERAL, "Spring Sales", "done")
    assert {post.place for post in teams.posts} == {said.place, room}
    inside = next(post for post in teams.posts if post.place == room)
    crew.tell(teams, "delete this room", after=inside)
    assert ("does not let a bot delete a room" in teams.posts[-1].text, teams.posts[-1].buttons) == (True, {})


@pytest.mark.parametrize(("room", "faults"), [(GROUP, ()), (GENERAL, ("lost",))])
def test_without_a_thread_that_is_surely_ours_the_crew_works_where_it_was_asked(crew, teams, room, faults):
    said, plan = ask_for_a_plan(crew, teams, "room", room=room)
    teams.fail("open", *faults)
    crew.press(teams, plan, "Run")
    crew.wait(120)
    assert (len(teams.rooms), crew.task(said).state) == (len(faults), "done")
    assert {post.place for post in teams.posts} == {said.place}


def test_in_a_personal_chat_a_file_arrives_once_it_is_accepted(crew, teams):
    crew.model.reply = WITH_FILE
    said = crew.tell(teams, "prices", room=DIRECT)
    (offer,) = teams.offers
    assert (teams.files, teams.texts(said)) == ([], ["Here."])
    accept(crew, teams, offer)
    assert (teams.files, teams.texts(said)) == ([(said.place, "prices.csv", b"pear,3\n")], ["Here."])


@pytest.mark.parametrize("fault", ["lost", "accessDenied"])
def test_an_accepted_file_that_cannot_be_uploaded_comes_as_a_link(crew, teams, fault):
    crew.model.reply = WITH_FILE
    said = crew.tell(teams, "prices", room=DIRECT)
    teams.fail("hand_over", fault)
    accept(crew, teams, teams.offers[0])
    crew.wait(120)
    assert [behind(crew, link) for link in links_in(teams.texts(said))] == [b"pear,3\n"]


def test_in_a_channel_a_file_is_a_button_whose_link_goes_to_the_direct_chat(crew, teams):
    crew.model.reply = WITH_FILE
    crew.tell(teams, "prices")
    crew.press(teams, teams.posts[-1], GET, "bob")
    (post,) = teams.showing("/files/")
    assert (post.place, behind(crew, links_in([post.text])[0])) == (Place(chat_id("bob")), b"pear,3\n")
    assert (teams.offers, links_in(text for _, text in teams.ephemeral_messages)) == ([], [])


def test_a_very_long_answer_arrives_whole_in_posts_despite_the_rate_limits(crew, teams):
    teams.keeps_rate_limits = True
    lines = [f"Line {n} " + "word " * 190 + "end." for n in range(200)]
    crew.model.reply = "\n\n".join(lines)
    said = crew.tell(teams, "go on and on")
    crew.wait(60)
    assert "\n\n".join(teams.texts(said)).split("\n\n") == lines
    assert teams.calls.count("send") > len(teams.posts) > 7


@pytest.mark.parametrize(("fault", "posts"), [("429", 1), ("PreconditionFailed", 1), ("cut", 1), ("lost", 2)])
def test_a_post_is_repeated_until_it_has_surely_arrived(crew, teams, fault, posts):
    """After a lost response nobody can tell, and a second post is better than none."""
    teams.fail("post", fault)
    said = crew.tell(teams, "hello")
    crew.wait(60)
    assert teams.texts(said) == ["concierge answers: hello"] * posts


def test_an_answer_waits_for_a_secret_that_has_expired(crew, teams):
    said = teams.say("hello")
    assert crew.deliver(teams, said) == 200
    teams.secret = "the-new-secret"
    teams.tokens.clear()
    crew.wait(120)
    assert teams.posts == []
    crew.configure(teams=teams.config)
    crew.wait(600)
    assert teams.texts(said) == ["concierge answers: hello"]


def test_a_post_that_teams_takes_without_giving_its_id_is_not_repeated(crew, teams):
    teams.gives_ids = False
    said = crew.tell(teams, "hello")
    crew.wait(120)
    assert (teams.texts(said), crew.unfinished()) == (["concierge answers: hello"], [])


def test_an_answer_arrives_whole_if_its_beginning_got_no_id(crew, teams):
    teams.gives_ids = False
    crew.model.reply = Slowly("One ", 5, "two. ", 5, "Three four. ", 5, "Five six.")
    said = crew.tell(teams, "count")
    crew.wait(120)
    assert (teams.texts(said)[1:], crew.unfinished()) == (["One two. Three four. Five six."], [])


def test_the_room_is_told_that_a_list_cannot_reach_someone_of_another_tenant(crew, teams):
    crew.configure(teams=teams.config | {"allow": ["outsiders"]})
    said = crew.tell(teams, "my memories", "outsider")
    assert ("did not arrive" in teams.texts(said)[-1], teams.showing("Nothing is remembered")) == (True, [])


def test_someone_of_another_tenant_is_told_that_the_link_cannot_reach_them(crew, teams):
    crew.configure(teams=teams.config | {"allow": ["outsiders"]})
    crew.model.reply = WITH_FILE
    said = crew.tell(teams, "prices", "outsider")
    crew.press(teams, teams.posts[-1], GET, "outsider")
    assert ("did not get its link" in teams.texts(said)[-1], teams.showing("/files/")) == (True, [])
    assert (teams.ephemeral_messages, crew.unfinished()) == ([], [])
