import pytest

from tests.soak.tally import Seen, Tally, request, tally

SLACK, TOPIC, OTHER_TOPIC = ("slack", "a"), ("telegram", "a"), ("telegram", "b")
SENT = {0: SLACK, 1: SLACK, 2: TOPIC, 3: TOPIC}


def answer(number, conversation=None, **more):
    return Seen(conversation or SENT[number], f"concierge answers: {request(number)}", **more)


A, B, C, D = map(answer, SENT)
UNSURE_A, UNSURE_C = answer(0, is_unconfirmed=True), answer(2, is_unconfirmed=True)
AB, BA = (Seen(SLACK, f"concierge answers: {request(a)}\n{request(b)}") for a, b in ((0, 1), (1, 0)))
CD = Seen(TOPIC, f"concierge answers: {request(2)}\n{request(3)}", is_unconfirmed=True)
NOTICE = Seen(SLACK, f"The task is paused: {request(1)}")
CASES = {
    "conversations may overtake each other": ([C, A, D, B], Tally()),
    "a burst has one answer": ([AB, C, D], Tally()),
    "in a burst and alone": ([AB, B, C, D], Tally(doubled=[1])),
    "swapped within a burst": ([BA, C, D], Tally(out_of_order=[0])),
    "a burst's excused repeat": ([A, B, CD, CD], Tally(unavoidable=[2, 3])),
    "no answer": ([A, C, D], Tally(lost=[1])),
    "a notice is no answer": ([A, NOTICE, C, D], Tally(lost=[1], other_posts=[NOTICE])),
    "twice": ([A, A, B, C, D], Tally(doubled=[0])),
    "in another thread": ([A, B, answer(2, OTHER_TOPIC), D], Tally(lost=[2], misplaced=[2])),
    "on another platform too": ([A, B, answer(2, SLACK), C, D], Tally(misplaced=[2])),
    "swapped": ([B, A, C, D], Tally(out_of_order=[0])),
    "telegram after a lost response": ([A, B, UNSURE_C, C, D], Tally(unavoidable=[2])),
    "telegram with no cause": ([A, B, C, C, D], Tally(doubled=[2])),
    "a cause excuses one repeat": ([A, B, UNSURE_C, C, C, D], Tally(unavoidable=[2], doubled=[2])),
    "a cause excuses no earlier repeat": ([A, B, C, UNSURE_C, D], Tally(doubled=[2])),
    "an excused repeat keeps its place": ([A, B, UNSURE_C, D, C], Tally(unavoidable=[2], out_of_order=[2])),
    "slack has no excuse": ([UNSURE_A, A, B, C, D], Tally(doubled=[0])),
}


@pytest.mark.parametrize(("posts", "expected"), CASES.values(), ids=CASES)
def test_the_tally_notices_each_kind_of_fault(posts, expected):
    assert tally(SENT, posts) == expected
