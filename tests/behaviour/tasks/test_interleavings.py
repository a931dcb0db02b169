"""Seeded schedules of the whole system, with signals lost, doubled and reordered and writes that fail."""

import random
import re
from collections import Counter
from contextlib import suppress

import pytest

from tests.fakes.models import BROKEN
from tests.fakes.prompts import texts_in
from threadcrew.store import Conflict

TEXTS = ["question {n}", "@writer question {n}", "@researcher @editor question {n}", "stop", "continue", "status"]


def asked_of(call):
    return "\n".join([*filter(None, call.request.split("\n")), *texts_in("hint", call.user)])


def sometimes(chance, *errors):
    def hook(_writes):
        if chance.random() < 0.05:
            raise chance.choice(errors)

    return hook


def check_results(crew, task, question, results):
    """Each finished step has answered the request with the hints taken so far, each once, and the last with all."""
    bots = [step.bot for step in task.steps[: task.step] if step.role != "report"]
    hints = [hint for each in task.features.hints if (hint := crew.store.tasks.get(each.id)).is_taken_as_hint]
    texts = [each.text for hint in hints for each in crew.store.tasks.messages_of(hint)]
    taken = [text[text.find("question") :] for text in texts]
    for bot, result in zip(bots, results, strict=True):
        assert result in ["\n".join([f"{bot}: {question}", *taken[:count]]) for count in range(len(taken) + 1)]
    if task.state == "done" and bots:
        assert results[-1].endswith("\n".join([question, *taken]))


def taker(crew, hint):
    return crew.store.tasks.get(hint.features.offer.to)


@pytest.mark.parametrize("seed", range(40))
def test_every_request_ends_once_and_visibly(crew, web, seed):
    chance = random.Random(seed)
    crew.configure(limits={"waiting_per_author": 4, "requests_per_author_per_minute": 1000, "step_attempts": 2})
    crew.model.reply = lambda call: BROKEN if chance.random() < 0.2 else f"{call.bot}: {asked_of(call)}"

    crew.table.before_write, crew.table.after_write = (
        sometimes(chance, Conflict, OSError),
        sometimes(chance, TimeoutError),
    )
    threads, requests = [web.say("") for _ in range(2)], []
    for n in range(120):
        move = chance.random()
        with suppress(OSError):  # the function crashed
            if move < 0.15:
                requests.append(said := web.say(chance.choice(TEXTS).format(n=n), chance.choice(threads)))
                while crew.deliver(web, said) != 200 or chance.random() < 0.3:
                    pass
            elif move < 0.2:
                crew.wait(chance.choice([1, 20, 90]), hold=object)
            elif move < 0.21:
                crew.lose_everything_but_the_table()
            elif crew.signals:
                signal = crew.signals.pop(chance.randrange(len(crew.signals)))
                for _ in range(chance.choice([0, 1, 1, 1, 1, 1, 1, 2])):
                    crew.act_on(signal)
    crew.table.before_write = crew.table.after_write = lambda writes: None
    crew.wait(3600)

    messages = web.messages()
    for said in requests:
        task = crew.task(said)
        of_task = [message for message in messages if message["task"] == task.id]
        burst, own = ([each for each in of_task if bool(each["statuses"]) == asks] for asks in (True, False))
        answers = [re.sub(r"(?s).*\n\n", "", post["text"]) for post in own if "question" in post["text"]]
        question = "\n".join(each["text"][each["text"].find("question") :] for each in burst)
        assert said.id in [str(each["id"]) for each in burst]
        assert not task.active
        check_results(crew, task, question, [answer for answer in answers if not answer.startswith("report")])
        assert sum(answer.startswith("report") for answer in answers) <= (task.state == "done")
        assert {request["statuses"][-1] for request in burst} == {task.status}
        assert task.state == "stopped" or own or task.id in [hint.id for hint in taker(crew, task).features.hints]
        assert {message["thread"] for message in of_task} == {said.place.thread}
        assert crew.store.conversations.get(task.address.conversation).turn is None
    assert crew.unfinished() == []
    assert Counter(key.sort for key in crew.table.rows)["ENVELOPE"] == len(requests)
    assert crew.store.counts.waiting_of_author("web", "alice", 1) == 0
