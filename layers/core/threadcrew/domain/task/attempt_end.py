"""What becomes of a task when an attempt has ended."""

from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.builds import build_rounds
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.federation import clearance
from threadcrew.domain.files.file import Unread
from threadcrew.domain.messages.posts import Answer, Notice, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import BUILT_IN, CONCIERGE, Limits
from threadcrew.domain.task import attempt_results, basic_rules, outages, quiet, read_marks, reports
from threadcrew.domain.task.attempt_results import Decision, PassOn, Report, Result, Suggest
from threadcrew.domain.task.effects import Change, Effect, Elsewhere, change
from threadcrew.domain.task.intents import Timetable
from threadcrew.domain.task.plans import DRAFTERS, Plan, Role, Step, presented
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.result_checks import judge
from threadcrew.domain.task.task import Attempt, FinishedStep, Needs, State, Task

_DRAFTING_ATTEMPTS = 2
_AFTER_A_WAIT = (Role.PLAN, Role.DESIGN, Role.CONTRACT)
"""What a task that has waited may still have drafted: nothing that starts further tasks."""
_SENT_BACK_CHARS = 4_000
_WITHOUT_A_TOOL = ("tool.unreachable", "tool.not_configured")


def outcome(attempt: Attempt, now: float) -> Result | Phrase | None:
    """Returns the attempt's result, the reason why it failed, or None while it still runs."""
    if attempt.result:
        return judge(attempt.result)
    if attempt.lease_until <= now:
        return phrase("reason.worker_lost" if attempt.claimed else "reason.never_started")
    return None


def accept(task: Task, result: Result, now: float, limits: Limits) -> Change:
    audit = Audit("accepted", bot=task.bot, attempt=task.attempts)
    result = result.replace(denied=True) if task.tooling and task.tooling.denied else result
    accepted = change(basic_rules.progressed(task, now).replace(attempt=None, tooling=None, call=None), audit)
    if task.current.role is Role.TRIAL:  # a trial's result is not posted
        if note := next((note for note in result.notes if note.key in _WITHOUT_A_TOOL), None):
            return fail(task, phrase("reason.trial_without_tool", name=note.values["name"]), now, limits)
        finished = FinishedStep(task.step, task.bot, result.text)
        unchecked = (Notice(note) for note in result.notes if note.key == "note.unchecked")
        return accepted.then(lambda task: change(task.replace(step=task.step + 1), finished, *unchecked))
    if contract_of(task):
        return accepted.then(lambda task: build_rounds.go_on(task, result, now, limits))
    if quiet.wants_no_post(task, result):
        return accepted.then(quiet.end)
    slot = task.attempt.stream_slot if task.attempt else None
    accepted = accepted.then(lambda task: change(task, *result.learnt))
    return accepted.then(lambda task: _act_on(task, result) or _post(task, result, slot, limits))


def fail(task: Task, reason: Phrase, now: float, limits: Limits) -> Change:
    result = (task.attempt and task.attempt.result) or Result()
    audit = Audit("failed", bot=task.bot, attempt=task.attempts, reason=reason.key)
    # After an outage, a misconfiguration or a cap, the step goes on from its transcript, even if it has acted.
    if result.outage:
        return outages.back_off(task, result.outage, reason, now, limits)
    task = task.replace(outage=None)
    if result.misconfiguration or result.is_capped:
        waiting = task.replace(attempt=None, misconfiguration=result.misconfiguration)
        return change(waiting, audit).then(lambda task: basic_rules.pause(task, reason))
    sent_back = None if result.fault is None else Result(result.text[:_SENT_BACK_CHARS], fault=result.fault)
    task = task.replace(attempt=None, failures=task.failures + 1, reason=reason, sent_back=sent_back or task.sent_back)
    if sent_back:  # until a review finds fault, only the review is retried
        task = task.replace(draft=None)
    if task.tooling and task.tooling.acted and not (sent_back or task.needs):
        return change(task, audit).then(lambda task: basic_rules.pause_after_acting(task, reason))
    if task.failures < _most_attempts(task, limits) and not result.final:
        return change(task.replace(retry_at=now + limits.retry_delay_s * task.failures), audit.replace(event="retried"))
    if task.current.role is Role.REPORT:  # the work itself is done, and posted
        where = phrase("report.in_room" if task.workplace else "report.above")
        return _end(task, audit, Notice(phrase("report.failed", task=task.id, reason=reason, where=where)))
    why = reason if result.final else phrase("reason.attempts", bot=task.bot, attempts=task.failures, last=reason)
    if task.current.role.drafts and (task.plan or task.suggestion):
        return change(task, audit).then(lambda task: _give_up_on(task, phrase("plan.not_changed", reason=why)))
    if task.current.role is Role.TRIAL:
        why = phrase("reason.trial_failed", bot=task.bot, reason=why)
    return change(task, audit).then(lambda task: basic_rules.pause(task, why))


def is_last_attempt(task: Task, limits: Limits) -> bool:
    return task.failures + 1 >= _most_attempts(task, limits)


def _most_attempts(task: Task, limits: Limits) -> int:
    return min(_DRAFTING_ATTEMPTS, limits.step_attempts) if task.current.role.drafts else limits.step_attempts


def _act_on(task: Task, result: Result) -> Change | None:
    """Acts on a result's decision. Returns None if the result is text to post."""
    if isinstance(result.decision, Suggest):  # no answer follows under which its notes could stand
        notes = (*result.notes, *(file.note for file in task.missing))
        return change(task, *map(Notice, notes)).then(partial(_suggest, suggestion=result.decision))
    made = _before_the_answer(task, result.decision) or _in_drafting(task, result.decision) or _at_the_end(task, result)
    remembered = [Notice(note) for note in result.notes if note.key.startswith("memory.")]
    return change(task, *remembered).then(lambda _: made) if made else None


def _before_the_answer(task: Task, decision: Decision | None) -> Change | None:
    match decision:
        case attempt_results.Gathered(files, missing, has_caught_up, why_not, has_audio):
            needs, note = Needs(transcripts=True) if has_audio else None, why_not or task.history_note
            gathered = task.replace(needs=needs, files=files, missing=missing, history_note=note)
            return change(gathered.replace(has_gap=task.has_gap and not has_caught_up))
        case attempt_results.Transcribed(files, missing, spoken, shown):
            transcribed = task.replace(needs=None, files=files, missing=missing, spoken=(*task.spoken, *spoken))
            slots = tuple(f"heard-{task.attempts}-{number}" for number in range(len(shown)))
            return change(transcribed.replace(heard_in=(*task.heard_in, *slots)), *spoken, *map(Notice, shown, slots))
        case attempt_results.NeedFiles(files):
            has_audio = any(file.rendition and file.rendition.awaits_transcript for file in files)
            task = task.replace(files=(*task.files, *files), opened=(*task.opened, *(file.id for file in files)))
            return change(task.replace(needs=Needs(transcripts=True) if has_audio else None))
        case attempt_results.ForNow():
            return basic_rules.begin(task)
        case attempt_results.HandOver(bot, done):
            return _hand_over(task, bot, done)
    return None


def _hand_over(task: Task, bot: str, done: str) -> Change:
    """Gives the request to another bot. Each specialist that passes it on has one notice, which says who has it."""
    hand_overs = task.features.hand_overs.after(None if task.bot in BUILT_IN else task.bot, done)
    by = hand_overs.by
    told = [Notice(phrase("hand_over.taken", giver=by[-1], bot=bot), f"passed-{len(by)}")] if by else []
    task = task.replace(features=task.features.replace(hand_overs=hand_overs))
    return change(_given_to(task, Step(bot)), Audit("handed_over", bot=bot), *told)


def _in_drafting(task: Task, decision: Decision | None) -> Change | None:
    match decision:
        case attempt_results.AskFor(role) if task.author.home and role is not Role.PLAN:
            return basic_rules.refuse(task, phrase("refusal.not_for_guests"))
        case attempt_results.AskFor(role) if task.is_unattended and role is not Role.PLAN:
            return basic_rules.refuse(task, phrase("refusal.not_from_a_schedule"))
        case attempt_results.AskFor(role) if task.features.waits.made and role not in _AFTER_A_WAIT:
            return basic_rules.refuse(task, phrase("refusal.not_after_a_wait"))
        case attempt_results.AskFor(role):
            queues = task.needs_turn  # a chain has left the turn
            drafting = _given_to(task.replace(plan=None, suggestion=None, queues=queues), Step(DRAFTERS[role], role))
            return change(drafting, Audit("handed_over", bot=drafting.bot))
        case attempt_results.Propose(plan, files):
            if task.current.role is Role.ANSWER:  # any change is for the planner
                task = task.replace(steps=(Step(DRAFTERS[Role.PLAN], Role.PLAN),))
            return _propose(clearance.planned(task, plan, files), plan)
        case attempt_results.Decline(why):
            return _give_up_on(task, why)
        case attempt_results.AskBack(question, subject):
            return basic_rules.ask(task, Question("planner", f"q{task.run}", question, subject))
    return None


def _at_the_end(task: Task, result: Result) -> Change | None:
    match result.decision:
        case attempt_results.Personalise(preferences) as personalise:
            saved = phrase(
                "concierge.saved", name=preferences.name or CONCIERGE, wishes=preferences.instructions or "—"
            )
            return _end(task, personalise, Notice(saved))
        case attempt_results.Command() as command:
            return _end(task, command)
        case Report() as report:
            return _end(task, report, reports.post(task, report, _notes(result)))
    return None


def _post(task: Task, result: Result, slot: str | None, limits: Limits) -> Change:
    if result.at_peer:
        task = task.replace(missing=(*task.missing, *(Unread(each.name, "uncrossed") for each in result.at_peer.files)))
    step, text, called = task.current, result.text, result.decision
    next_bot = called.bot if isinstance(called, PassOn) and _may_be_called(task, called.bot, limits) else None
    denied = [phrase("host.not_permitted", bot=step.bot)] if result.denied else []
    unseen = [task.history_note] if task.history_note and task.history_note not in result.notes else []
    unread = (file.note for file in task.missing)
    notes = [Section("", note) for note in (*denied, *_notes(result), *unread, *([] if task.is_chain else unseen))]
    origin = phrase("call.label", bot=step.bot, peer=result.peer) if result.peer else None
    answer = Answer(step.bot, (Section(text, origin), *notes), files=result.files, slot=slot, sources=result.sources)
    if step.role is not Role.WORK and next_bot is None:
        has_taken_long = task.is_chain or (task.features.waits.made and not task.is_unattended)
        return _end(task, answer.replace(mention=task.author if has_taken_long else None))
    steps = task.steps if step.role is Role.WORK else (step.replace(role=Role.WORK),)
    after = task.replace(steps=steps, step=task.step + 1)
    if next_bot and task.plan is None:
        after = basic_rules.with_called_bot(after, next_bot)
    key = "task.round_label" if task.plan else "task.label"
    label = phrase(key, bot=step.bot, round=step.round, step=after.step, steps=len(after.working_steps))
    if result.files and (after.step < len(after.steps) or next_bot):  # later steps need the files converted
        after = after.replace(needs=Needs(made_files=True))
    label = phrase("call.step_label", label=label, peer=result.peer) if result.peer else label
    labelled = Elsewhere(task.outlet, answer.replace(sections=(Section(text, label), *notes)))
    finished = FinishedStep(task.step, step.bot, text, result.files, result.sources, result.cut_off)
    posted = change(after, labelled, finished)
    if next_bot and task.plan:  # the plan is locked
        asked = phrase("question.next_bot", task=task.id, caller=step.bot, bot=next_bot)
        return posted.then(lambda task: basic_rules.ask(task, Question("next_bot", f"b{task.step}", asked, next_bot)))
    return posted.then(basic_rules.proceed)


def _notes(result: Result) -> tuple[Phrase, ...]:
    return (phrase("note.cut_off"), *result.notes) if result.cut_off else result.notes


def _may_be_called(task: Task, bot: str, limits: Limits) -> bool:
    """Bots cannot loop: none is called that has had a step, or has the next one anyway."""
    hops = sum(step.called_by is not None for step in task.steps)
    return hops < limits.task_hops and bot not in [step.bot for step in task.steps[: task.step + 2]]


def _given_to(task: Task, step: Step) -> Task:
    """Hands the task to a step. If it skipped the queue as a possible answer to a question, it is queued again."""
    task = read_marks.handed_over(task)
    return task.replace(steps=(step,)) if task.queues else task.replace(steps=(step,), queues=True, state=State.WAITING)


def _propose(task: Task, plan: Plan) -> Change:
    plan = plan.replace(place="here") if task.author.home else plan  # a guest can be in no task room
    plan = plan.replace(version=task.plan.version + 1 if task.plan else 1)
    shown = clearance.with_plan(task, plan, presented(plan, task.id, task.plan))
    return basic_rules.ask(task.replace(plan=plan, edit=""), Question("plan", plan.digest, shown))


def _suggest(task: Task, suggestion: Suggest) -> Change:
    """Asks the author to confirm a suggestion. Each change starts a new run, so the run serves as its digest."""
    if isinstance(suggestion.intent, Timetable) and suggestion.intent.is_plain_reminder:  # it needs no yes
        return _end(task.replace(suggestion=suggestion, edit=""), attempt_results.Command("schedules_remind"))
    question = Question(suggestion.intent.kind, f"s{task.run}", suggestion.text, suggestion.outline)
    return basic_rules.ask(task.replace(suggestion=suggestion, edit=""), question)


def _give_up_on(task: Task, why: Phrase) -> Change:
    """Refuses the task. After a failed edit, it offers the earlier draft again instead."""
    if plan := task.plan:
        return change(task, Notice(why)).then(lambda task: _propose(task, plan))
    if suggestion := task.suggestion:
        return change(task, Notice(why)).then(lambda task: _suggest(task, suggestion))
    return basic_rules.refuse(task, why)


def _end(task: Task, *effects: Effect) -> Change:
    return change(task.replace(state=State.DONE, step=task.step + 1), *effects)
