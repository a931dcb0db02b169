import pytest

from tests.soak.tally import Seen, Tally, answer, enclosure, request, tally, without_unread

SLACK, TOPIC, OTHER_TOPIC = ("slack", "a"), ("telegram", "a"), ("telegram", "b")
SENT = {0: SLACK, 1: SLACK, 2: TOPIC, 3: TOPIC}


def post(number, conversation=None, hints=(), **more):
    return Seen(conversation or SENT[number], answer(request(number), *map(request, hints)), **more)


A, B, C, D = map(post, SENT)
UNSURE_A, UNSURE_C = post(0, is_unconfirmed=True), post(2, is_unconfirmed=True)
AB, BA = (Seen(SLACK, f"concierge answers: {request(a)}\n{request(b)}") for a, b in ((0, 1), (1, 0)))
CD = Seen(TOPIC, f"concierge answers: {request(2)}\n{request(3)}", is_unconfirmed=True)
A_WITH_B, UNSURE_C_WITH_D = post(0, hints=[1]), post(2, hints=[3], is_unconfirmed=True)
PART_OF_C = UNSURE_C._replace(text=C.text.removesuffix(" soak"))
NOTICE = Seen(SLACK, f"The task is paused: {request(1)}")
CASES = {
    "conversations may overtake each other": ([C, A, D, B], Tally()),
    "a burst has one answer": ([AB, C, D], Tally()),
    "in a burst and alone": ([AB, B, C, D], Tally(doubled=[1])),
    "swapped within a burst": ([BA, C, D], Tally(out_of_order=[0])),
    "a burst's excused repeat": ([A, B, CD, CD], Tally(unavoidable=[2, 3])),
    "a hint is answered with its request": ([A_WITH_B, C, D], Tally(hinted=[1])),
    "as a hint and as a request": ([A_WITH_B, B, C, D], Tally(hinted=[1], doubled=[1])),
    "a hint to another thread's task": ([A, post(1, hints=[2]), D], Tally(hinted=[2], lost=[2], misplaced=[2])),
    "a hint's excused repeat": ([A, B, UNSURE_C_WITH_D, UNSURE_C_WITH_D], Tally(hinted=[3], unavoidable=[2, 3])),
    "a cause excuses no other answer": ([A, B, UNSURE_C_WITH_D, D], Tally(hinted=[3], doubled=[3])),
    "twice in one post": ([A, B, post(2, hints=[2], is_unconfirmed=True), D], Tally(hinted=[2], doubled=[2])),
    "no answer": ([A, C, D], Tally(lost=[1])),
    "a notice is no answer": ([A, NOTICE, C, D], Tally(lost=[1], other_posts=[NOTICE])),
    "twice": ([A, A, B, C, D], Tally(doubled=[0])),
    "in another thread": ([A, B, post(2, OTHER_TOPIC), D], Tally(lost=[2], misplaced=[2])),
    "on another platform too": ([A, B, post(2, SLACK), C, D], Tally(misplaced=[2])),
    "swapped": ([B, A, C, D], Tally(out_of_order=[0])),
    "telegram after a lost response": ([A, B, UNSURE_C, C, D], Tally(unavoidable=[2])),
    "telegram after a streamed part's lost response": ([A, B, PART_OF_C, C, D], Tally(unavoidable=[2])),
    "telegram with no cause": ([A, B, C, C, D], Tally(doubled=[2])),
    "a cause excuses one repeat": ([A, B, UNSURE_C, C, C, D], Tally(unavoidable=[2], doubled=[2])),
    "a cause excuses no earlier repeat": ([A, B, C, UNSURE_C, D], Tally(doubled=[2])),
    "an excused repeat keeps its place": ([A, B, UNSURE_C, D, C], Tally(unavoidable=[2], out_of_order=[2])),
    "slack has no excuse": ([UNSURE_A, A, B, C, D], Tally(doubled=[0])),
}


@pytest.mark.parametrize(("posts", "expected"), CASES.values(), ids=CASES)
def test_the_tally_notices_each_kind_of_fault(posts, expected):
    assert tally(SENT, posts) == expected


@pytest.mark.parametrize(("name", "kind"), [("teams", "unavoidable"), ("feishu", "doubled"), ("discord", "doubled")])
def test_a_lost_response_excuses_a_repeat_only_where_the_platform_cannot_prevent_it(name, kind):
    lost = post(0, thread := (name, "a"), is_unconfirmed=True)
    assert tally({0: thread}, [lost, post(0, thread)]) == Tally(**{kind: [0]})


@pytest.mark.parametrize(("prompt", "lost"), [(enclosure(1), []), (enclosure(11), [1])])
def test_a_message_is_lost_if_the_model_has_not_seen_its_file(prompt, lost):
    burst = AB._replace(text=without_unread(AB.text, {1, 2}, prompt))
    assert tally(SENT, [burst, C, D]) == Tally(lost=lost)
