"""How an author steers a task in mid-step, in the model function or on a host: by hints, and by answering its step.

`task` is the task that is steered, and `request` the waiting request of a hint. `tasks/hints.py` changes both in one
transaction, so a hint is never lost or applied twice.
"""

from collections.abc import Collection

from threadcrew.domain.audit import SYSTEM, Audit
from threadcrew.domain.connections import personal
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import approvals, basic_rules
from threadcrew.domain.task.attempt_results import AskPerson
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.hints import Hint, HintState, Offer
from threadcrew.domain.task.placements import ApprovalState
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.questions import CHOICES, Question
from threadcrew.domain.task.task import State, Task

_MOST_OPEN = 8
"""All of a task's open hints are settled in one transaction, which writes at most 100 items."""
_MOST_HINTS = 40
_LONGEST_LABEL = 75
"""Slack refuses a longer label on a button."""

# Questions


def can_ask(task: Task) -> bool:
    """Whether anybody could answer the step's question. Nobody can in a peer's call or a trial."""
    return task.sees_conversation and task.current.role in (Role.ANSWER, Role.WORK)


def ask(task: Task, asked: AskPerson, now: float) -> Change:
    """Puts the step's question to the author, once its attempt has ended. The step keeps its transcript.

    What the author has written meanwhile may be the answer, so the step gets that instead.
    """
    task = going_on(task, now)
    if hints_in(task, HintState.OFFERED):
        return change(task)
    have_buttons = len(asked.choices) <= len(CHOICES) and all(len(each) <= _LONGEST_LABEL for each in asked.choices)
    buttons = asked.choices if have_buttons else ()
    question = Question("step", f"a{task.attempts}", _question(task, asked, buttons), asked.question, choices=buttons)
    return basic_rules.ask(task, question)


def going_on(task: Task, now: float) -> Task:
    """Ends the attempt, but not its step."""
    return basic_rules.progressed(task, now).replace(attempt=None, sent_back=task.sent_back)


def step_question(task: Task) -> Question | None:
    return task.question if task.question and task.question.kind == "step" else None


def choose(task: Task, choice: str, by: Author, now: float) -> Change:
    """Answers the step's question with one of its choices."""
    question = step_question(task)
    assert question
    hint = Hint(question.digest, HintState.KEPT, task.attempts, question=question.subject, choice=choice)
    chosen = Notice(phrase("step.chosen", who=by.name, choice=choice))
    return change(_with_hint(task, hint), chosen).then(lambda task: _go_on(task, by, now))


def _question(task: Task, asked: AskPerson, buttons: tuple[str, ...]) -> Phrase:
    listed = () if buttons else tuple(phrase("step.choice", choice=choice) for choice in asked.choices)
    key = "step.question_with_list" if listed else "step.question"
    return phrase(key, bot=task.bot, question=asked.question, choices=listed)


def _go_on(task: Task, by: Author, now: float) -> Change:
    task = personal.directed_by(task, by)
    going = basic_rules.progressed(task, now).replace(state=State.RUNNING, question=None, sent_back=task.sent_back)
    return change(going, Audit("answered", actor=by.id)).then(basic_rules.restart)


# Hints, on the task


def hints_in(task: Task, *states: HintState) -> list[Hint]:
    return [hint for hint in task.features.hints if hint.state in states]


def takes_hints(task: Task) -> bool:
    """Whether the task is at a step that can take a new hint."""
    has_room = len(hints_in(task, HintState.OFFERED, HintState.TAKEN)) < _MOST_OPEN
    return _may_take_later(task) and can_ask(task) and has_room and len(task.features.hints) < _MOST_HINTS


def can_be_offered(task: Task, offer: Offer) -> bool:
    question = step_question(task)
    return offer.answers in ("", question.digest) if question else takes_hints(task)


def offer(task: Task, request: Task, now: float) -> Change:
    """Offers the task a hint. That answers its step's question, or withdraws its open approval."""
    question = step_question(task)
    known = next((hint for hint in task.features.hints if hint.id == request.id), None)
    asked = question.subject if question and request.features.offer and request.features.offer.answers else ""
    task = _with_hint(task, known or Hint(request.id, HintState.OFFERED, task.attempts, question=asked))
    if question:
        return _go_on(task, request.author, now)
    return approvals.supersede(task, request.author, now) if task.open_approval else basic_rules.notify_host(task)


def reconsider(task: Task, now: float) -> Change:
    """Queues a hint that was set aside, or withdraws an approval that a step asked for without knowing of a hint."""
    if task.state is State.WAITING and task.features.offer and task.features.offer.is_set_aside:
        return change(as_request(task))
    is_outdated = task.open_approval and hints_in(task, HintState.OFFERED)
    return approvals.supersede(task, task.author, now) if is_outdated else change(task)


def take(task: Task, request: Task) -> Change:
    """Gives the step under way a hint, with its files and what was heard in its voice notes."""
    hint = next(hint for hint in task.features.hints if hint.id == request.id)
    taken = hint.replace(state=HintState.TAKEN, joined=tuple(each.envelope for each in request.joined))
    audit = Audit("hint_taken", request.author.id, task.bot, task.attempts)
    return change(_with_hint(_with_parts_of(task, request), taken), audit)


def set_aside(task: Task, ids: Collection[str]) -> Change:
    """Gives back hints that are about something else. `given_back` is for their requests.

    A pause keeps the hints that a host has taken, and ends their requests. For those, the author is asked to ask again.
    """
    told = [_unused(task)] if any(hint.id in ids for hint in hints_in(task, HintState.KEPT)) else []
    for hint in hints_in(task, HintState.TAKEN):
        task = _with_hint(task, hint.replace(state=HintState.SET_ASIDE)) if hint.id in ids else task
    return change(task, Audit("hint_set_aside", bot=task.bot, attempt=task.attempts), *told)


def add_words(task: Task, request: Task) -> Change:
    """Adds the message that has continued a task to that task's request."""
    kept = _keep(task, request)
    has_answer = task.draft or (task.attempt and task.attempt.result)
    is_too_late = task.active and not task.is_chain and has_answer and not hints_owed(kept)
    return change(kept, *([Notice(phrase("step.words_too_late", task=task.id))] if is_too_late else []))


def keep_reply(task: Task, request: Task, now: float) -> Change:
    """Adds a reply that comes during a pause to the task's request. `kept_as_reply` is for the reply's own request."""
    kept = _keep(task, request)
    return approvals.supersede(kept, request.author, now) if task.open_approval else change(kept)


def hints_owed(task: Task) -> list[Hint]:
    """The kept hints that the attempt on a host has not fetched. The step must not end without them."""
    return [hint for hint in task.features.hints if hint.owed_to and hint.owed_to == task.attempts]


def fetched(task: Task, ids: Collection[str]) -> Task:
    return _with_hints(task, tuple(hint.replace(owed_to=0) if hint.id in ids else hint for hint in task.features.hints))


def without_hint(task: Task, hint_id: str) -> Task:
    return _with_hints(task, tuple(hint for hint in task.features.hints if hint.id != hint_id))


def is_settling(before: Task | None, task: Task) -> bool:
    """Whether the task's hints may have to be settled. The model function, which cannot write a queue, never does."""
    is_in_attempt = before and before.attempt and task.attempt and task.state is before.state and not task.placement
    return not is_in_attempt and any(hint.state is not HintState.KEPT for hint in task.features.hints)


def is_paused_at_approval(task: Task, now: float) -> bool:
    """Whether the task has paused while its approval is still shown, so that its author may yet reply to that."""
    approval, placement = task.open_approval, task.placement
    is_shown = approval is not None and now < approval.expires_at
    return task.state is State.PAUSED and is_shown and can_ask(task) and (placement is None or placement.takes_hints)


def is_reply_to(request: Task, task: Task, state: State) -> bool:
    """Whether the request is a reply that the task has not taken, and the task has come to this state."""
    offered = request.features.offer
    is_reply = offered is not None and offered.is_reply and not offered.is_taken
    return is_reply and is_waiting_for(request, task) and task.state is state


def settle(before: Task | None, task: Task, hint: Hint, request: Task | None) -> tuple[Task, Change | None]:
    """Returns the task, and what becomes of one hint's request, after a change of the task."""
    is_waiting = request is not None and is_waiting_for(request, task)
    if hint.state is HintState.TAKEN and not (is_waiting and _is_same_step(before, task)):
        kept = _with_hint(task, hint.replace(state=HintState.KEPT))
        return kept, _closed(request) if request and is_waiting else None
    if request is None or not is_waiting:
        return without_hint(task, hint.id), None
    if hint.state is HintState.OFFERED and is_reply_to(request, task, State.PAUSED):
        return _keep(task, request), kept_as_reply(request, task)
    if hint.state is HintState.OFFERED and is_reply_to(request, task, State.STOPPED):
        return without_hint(task, hint.id), stopped_with(request, task)
    if hint.state is HintState.SET_ASIDE or (hint.state is HintState.OFFERED and not _may_take_later(task)):
        return without_hint(task, hint.id), change(as_request(request))
    assert request.features.offer
    if hint.state is HintState.OFFERED and _has_withdrawn_approval(before, task):
        request = with_offer(request, request.features.offer.replace(changes_approval=True))
    return task, change(request.replace(queues=task.needs_turn))


def _has_withdrawn_approval(before: Task | None, task: Task) -> bool:
    is_new = before is not None and before.approval != task.approval
    return is_new and task.approval is not None and task.approval.verdict is ApprovalState.SUPERSEDED


def _keep(task: Task, request: Task) -> Task:
    """Makes a message a part of the task's request, without a step having taken it."""
    known = next((hint for hint in task.features.hints if hint.id == request.id), None)
    hint = (known or Hint(request.id, HintState.KEPT, task.attempts)).replace(
        state=HintState.KEPT,
        joined=tuple(each.envelope for each in request.joined),
        owed_to=task.attempts if task.placement and task.placement.takes_hints and can_ask(task) else 0,
    )
    return _with_hint(_with_parts_of(task, request), hint)


def _unused(task: Task) -> Notice:
    return Notice(phrase("step.words_unused", task=task.id))


def _may_take_later(task: Task) -> bool:
    """A peer takes no hints, nor does a host that lacks the capability."""
    attempt, placement = task.attempt, task.placement
    is_out_of_reach = attempt and (attempt.peer or (attempt.claimed and placement and not placement.takes_hints))
    return task.state is State.RUNNING and not is_out_of_reach


def _is_same_step(before: Task | None, task: Task) -> bool:
    """Whether the step goes on from its transcript, without waiting for a person."""
    if before is None or task.state is not State.RUNNING or (task.open_approval and not task.placement):
        return False
    return (before.step, before.steps) == (task.step, task.steps) and bool(task.tooling or not before.tooling)


def _with_parts_of(task: Task, request: Task) -> Task:
    return personal.directed_by(task, request.author).replace(
        files=tuple({file.id: file for file in (*task.files, *request.files)}.values()),
        missing=tuple(dict.fromkeys((*task.missing, *request.missing))),
        spoken=(*task.spoken, *request.spoken),
    )


def _with_hint(task: Task, hint: Hint) -> Task:
    return _with_hints(task, tuple(({each.id: each for each in task.features.hints} | {hint.id: hint}).values()))


def _with_hints(task: Task, hints: tuple[Hint, ...]) -> Task:
    return task.replace(features=task.features.replace(hints=hints))


# Hints, on their own requests


def with_offer(request: Task, offered: Offer | None) -> Task:
    return request.replace(features=request.features.replace(offer=offered))


def offered_to(request: Task, task: Task) -> Task:
    """A hint keeps its place in the queue behind a task that has the turn. Otherwise it waits outside the queue."""
    question = step_question(task)
    offered = Offer(task.id, question.digest if question else "", changes_approval=task.open_approval is not None)
    return with_offer(request.replace(queues=task.needs_turn), offered)


def is_waiting_for(request: Task, task: Task) -> bool:
    offered = request.features.offer
    return request.state is State.WAITING and offered is not None and offered.to == task.id


def is_on_its_way(request: Task) -> bool:
    """Whether the request is a hint that cannot be offered yet, such as one whose files are being fetched."""
    offered = request.features.offer
    return offered is not None and request.active and (request.state is State.RUNNING or offered.is_behind)


def with_behind(request: Task, is_behind: bool) -> Task:
    assert request.features.offer
    return with_offer(request, request.features.offer.replace(is_behind=is_behind))


def with_follower(request: Task, follower: str) -> Task:
    offered = request.features.offer
    assert offered
    return with_offer(request, offered.replace(followers=tuple(dict.fromkeys((*offered.followers, follower)))))


def is_offered_answer(request: Task) -> bool:
    """Whether a step is going on with this request as its answer, and would ask again if it were held back."""
    offered = request.features.offer
    return request.state is State.WAITING and offered is not None and bool(offered.answers)


def taken(request: Task) -> Task:
    assert request.features.offer
    return with_offer(request, request.features.offer.replace(is_taken=True))


def given_back(request: Task) -> Change:
    assert request.features.offer
    return basic_rules.wake(with_offer(request, request.features.offer.replace(is_taken=False, is_set_aside=True)))


def kept_as_reply(request: Task, task: Task) -> Change:
    """Ends the request of a reply that a paused task keeps. A draft is only reviewed, so it will not follow that."""
    key = "step.words_too_late" if task.draft and not task.is_chain else "step.words_kept"
    return change(taken(request), Notice(phrase(key, task=task.id))).then(_closed)


def stopped_with(request: Task, task: Task) -> Change:
    """Ends the request of a reply whose task was stopped before it had taken the reply."""
    audit = Audit("stopped", actor=SYSTEM, reason="task_stopped")
    return change(request.replace(state=State.STOPPED), audit, _unused(task)).then(basic_rules.wake)


def as_request(request: Task) -> Task:
    """Makes a hint the next request."""
    return with_offer(request.replace(state=State.WAITING, queues=True), None)


def waits_on_its_task(request: Task) -> bool:
    """Whether the request waits only for the task that it is a hint to, which has reminders of its own."""
    offered = request.features.offer
    return request.state is State.WAITING and offered is not None and (offered.is_taken or not request.queues)


def _closed(request: Task) -> Change:
    """Ends a hint's request. Without steps, it does not count as the conversation's last answer."""
    return change(request.replace(state=State.DONE, steps=(), needs=None), Audit("hint_kept")).then(basic_rules.wake)
