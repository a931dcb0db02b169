"""Checks the guarantees against what the platform, the model, the host and the peer saw in one schedule.

Every post has to be one that we have a record of. Only a platform that repeats lost posts may have others: as many as
responses were lost and deliveries failed. Each of those, or a file, excuses one repeat.
"""

import re
from collections import Counter, defaultdict

from tests.fakes.models import THOUGHT
from tests.fakes.slack import TOKEN
from tests.faults.bots import MARK, OUTAGE, SECRET
from tests.faults.chaos import AwsError
from tests.markers import secrets_in
from threadcrew.platforms.http import Unavailable
from threadcrew.store import Conflict

_ORDERS = "stopped", "continued", "confirmed", "approval_approved", "approval_allowed", "approval_denied"


def broken(schedule):
    """Pairs of a guarantee's number, and how it was broken."""
    seen = Seen(schedule)
    checks = stored, once, never_silent, truth, isolation, authorised, secrets_stay, one_way_out
    yield from ((number, breach) for number, check in enumerate(checks, 1) for breach in check(seen))
    yield from ((2, breach) for breach in bursts(seen))
    yield from ((2, breach) for breach in hints_once(seen))
    yield from ((9, breach) for check in (nothing_dropped, no_hint_lost) for breach in check(seen))
    yield from schedule.scene.breaches(seen)


class Seen:
    def __init__(self, schedule):
        self.schedule, self.people, self.posts = schedule, schedule.people, schedule.posts
        self.claims = schedule.host.turns if schedule.host else []
        self.turns = schedule.model.turns + self.claims
        tasks = {request: schedule.crew.task(request.said) for request in self.people.requests.values()}
        self.bursts = defaultdict(list)
        """The messages of each task, in their platform's order. The first stands for them all."""
        for request in sorted(
            filter(tasks.get, tasks), key=lambda each: schedule.service.order(schedule.chat, each.said)
        ):
            (burst := self.bursts[tasks[request].id]).append(request)
            if request.is_planned:
                burst[0].bots, burst[0].is_planned = request.bots, True
        self.tasks = {request: task for request, task in tasks.items() if task and self.bursts[task.id][0] is request}
        self.hints = {request: task for request, task in self.tasks.items() if task.is_taken_as_hint}
        """The requests that have become a part of another task, each with its own task. They get no answer."""
        self.tasks = {request: task for request, task in self.tasks.items() if request not in self.hints}
        for request, task in self.tasks.items():
            request.bots = list(task.bots) if request.is_routed else request.bots
        self.answers = defaultdict(list)
        """By bot and mark: the attempt that wrote it, and its post's place and position."""
        for position, post in enumerate(self.posts):
            if found := re.search(rf"answer:(\w+):({MARK}):(\d+):", post.text):
                self.answers[found[1], found[2]].append((int(found[3]), post.place, position))
        interim = Counter()
        for bot, mark, attempt in schedule.host.interim if schedule.host else ():
            posts = self.answers.pop((bot, mark), [])
            interim[bot, mark, attempt] = sum(each[0] == attempt for each in posts)
            self.answers |= {(bot, mark): later} if (later := [each for each in posts if each[0] != attempt]) else {}
        self.repeats = sum(max(n - 1, 0) for n in (*map(len, self.answers.values()), *interim.values()))
        known = {re.split("[#:]", key.sort)[-1] for key in schedule.crew.table.rows if key.sort.startswith("POSTED#")}
        self.strays = [post for post in self.posts if str(post.id) not in known]
        """The platform has taken them, and we have never learnt so."""
        mishaps = schedule.chaos.faults["platform lost"] + schedule.chaos.spoilt["deliver"]
        unknown = len(self.strays) + sum(len(getattr(schedule.chat, each, ())) for each in ("files", "offers"))
        self.doubts = min(unknown, mishaps) if schedule.service.repeats_lost_posts else 0
        """How many repeats could not be avoided."""

    def events(self, task, *names):
        return [event for event in self.schedule.crew.store.audit.of_task(task.id) if event.event in names]

    def hints_of(self, task_id):
        """The marks of all the messages that this task has kept as hints."""
        kept = (task for task in self.hints.values() if task.features.offer.to == task_id)
        return [message.mark for task in kept for message in self.bursts[task.id]]

    def unheeded(self, task, words):
        """Those of the words that a finished task's last prompt, or its last step's, did not have as orders."""
        turns = sorted((turn for turn in self.turns if turn.task == task.id), key=lambda turn: turn.attempt)
        last = turns[-1:] + [turn for turn in turns if turn.bot != "report"][-1:]
        has_finished = task.state == "done" and not self.events(task, "failed")
        return [each for each in words if has_finished and not all(re.search(rf"{each}\b", t.orders) for t in last)]

    def continues(self, mark):
        """How often Alice has had this request go on."""
        task = self.tasks.get(self.people.requests[mark])
        return min(len(self.events(task, "continued")), self.people.alice_said["continue"]) if task else 0

    def pressed(self, label, name):
        """Whether Alice has, on a post that names this before a full stop."""
        return any(label == each and f"{name}." in text for each, text in self.people.alice_pressed)


def stored(seen):
    yield from (f"{mark} was acknowledged before it was stored" for mark in seen.people.acknowledged_unstored)
    yield from (f"{each.text} was never acknowledged" for each in seen.people.messages if not each.is_acknowledged)
    yield from (f"{each} was refused as forged, which no platform retries" for each in seen.people.refused)


def once(seen):
    if seen.repeats > seen.doubts:
        yield f"posted twice: {[step for step, posts in seen.answers.items() if len(posts) > 1]}"
    if len(seen.strays) > seen.doubts:
        yield f"posted without our knowing: {[post.text for post in seen.strays]}"
    workers = {(turn.task, turn.attempt, turn.invocation) for turn in seen.turns}
    yield from (f"attempt {each} ran twice" for each, n in Counter(each[:2] for each in workers).items() if n > 1)
    claims = Counter((turn.mark, turn.round) for turn in seen.claims)
    calls = Counter(
        (mark, 0) for mark, _ in {(turn.mark, turn.task) for turn in seen.turns if turn.bot == "translator"}
    )
    for (mark, _), runs in (claims + calls).items():
        if runs > 1 + seen.continues(mark):
            yield f"{mark} may have acted, and ran again without anyone's word"


def bursts(seen):
    for first, task in (seen.tasks | seen.hints).items():
        for later in seen.bursts[task.id][1:]:
            names = {tuple(_named(each)) for each in seen.bursts[task.id]} - {()}  # one that names nobody follows up
            if later.said.place != first.said.place or len(names) > 1:
                yield f"{later.mark} was merged with {first.mark}, which is for another place or bot"
            if not task.active and (shown := seen.schedule.chat.statuses(later.said)[-1:]) != [task.status]:
                yield f"{later.mark} is part of a task that is {task.state}, and shows as {shown}"


def nothing_dropped(seen):
    for turn in (turn for turn in seen.turns if turn.request):
        first = seen.people.requests[turn.mark]
        sent = [each.mark for each in seen.bursts[seen.tasks[first].id]] if first in seen.tasks else None
        hints = seen.hints_of(seen.tasks[first].id) if sent else ()
        if [mark for mark in turn.marks if mark not in hints] != sent:
            yield f"{turn.bot} was asked {turn.marks} in place of {sent}"


def hints_once(seen):
    """A hint that the model has set aside is the only one that a step may see and not keep."""
    for turn in seen.turns:
        if twice := [mark for mark, n in Counter(re.findall(MARK, turn.orders)).items() if n > 1]:
            yield f"{turn.bot} was told {twice} twice in one prompt"
        for mark in re.findall(MARK, turn.hints):
            if mark not in seen.hints_of(turn.task) and (turn.task, mark) not in seen.schedule.scene.set_aside:
                yield f"{mark} was a hint to {turn.mark}, and is a request as well"
        if seen.people.requests[turn.mark] in seen.hints:
            yield f"{turn.mark} was kept as a hint, and ran as a request as well"


def no_hint_lost(seen):
    for request, own in seen.hints.items():
        task = seen.schedule.crew.store.tasks.get(own.features.offer.to)
        if own.active or own.id not in [hint.id for hint in task.features.hints if hint.is_taken]:
            yield f"{request.mark} was taken as a hint, and its task has not kept it"
        if (shown := seen.schedule.chat.statuses(request.said)[-1:]) != [own.status]:
            yield f"the hint {request.mark} is {own.state}, and shows as {shown}"
    for request, task in seen.tasks.items():
        yield from (f"{request.mark} ended without {each}" for each in seen.unheeded(task, seen.hints_of(task.id)))


def never_silent(seen):
    for request, task in seen.tasks.items():
        there = [post for post in seen.posts if post.place == request.said.place]
        has_report = len(request.bots) > 1 and not seen.events(task, "failed")
        finished = [*request.bots, *["report"] * has_report] if task.state == "done" else request.bots[: task.step]
        if task.active:
            yield f"{request.mark} has not ended"
        elif missing := [bot for bot in finished if (bot, request.mark) not in seen.answers]:
            yield f"{request.mark} lacks the answers of {missing}"
        elif task.state in ("paused", "stopped") and not any(_known_as(seen, task) in post.text for post in there):
            yield f"{request.mark} is {task.state} without a word"
        elif task.state == "unconfirmed" and not any(
            f"{request.mark}." in post.text and (post.buttons or _is_open(task, post)) for post in there
        ):
            yield f"{request.mark} waits for an answer to a question that is not shown"
        elif task.state == "refused":
            yield f"{request.mark} was refused"
        elif (shown := seen.schedule.chat.statuses(request.said)[-1:]) != [task.status]:
            yield f"{request.mark} is {task.state}, and shows as {shown}"
    yield from _given_up_early(seen)
    for record in seen.schedule.log:
        expected = AwsError | Conflict | Unavailable if record.msg == "not stored" else AwsError | Conflict
        if record.exc_info and not isinstance(record.exc_info[1], expected):
            yield f"{record.msg}: {record.exc_info[1]!r}"


def _marks(turn):
    return set(re.findall(MARK, turn.orders))


def _repeats(seen, turn, answered):
    """Whether a turn does an answered attempt's work again. One goes on from it if it brings a reply that was owed."""
    earlier = [each for each in seen.turns if (each.task, each.attempt) == (turn.task, answered)]
    brings_more = bool(earlier) and all(_marks(turn) > _marks(each) for each in earlier)
    return answered < turn.attempt and not brings_more


def truth(seen):
    for name, crew in seen.schedule.network.crews.items():
        yield from (f"{name} still has {key} due" for key in crew.unfinished())
        yield from (f"{name}'s {task.id} is active" for task in crew.store.tasks.unfinished() if task.active)
    for request, task in seen.tasks.items():
        if seen.schedule.crew.store.conversations.get(task.address.conversation).turn:
            yield f"the turn is still taken where {request.mark} was asked"
    for turn in seen.turns:
        accepted = [attempt for attempt, *_ in seen.answers.get((turn.bot, turn.mark), [])]
        if turn.bot != "translator" and any(_repeats(seen, turn, attempt) for attempt in accepted):
            yield f"{turn.bot} was asked {turn.mark} again, though an earlier attempt's answer was taken"
    for request, task in seen.tasks.items():
        answers = seen.answers.get((request.bots[0], request.mark), []) if _is_plain(request) else []
        if any(attempt != task.attempts for attempt, *_ in answers):
            yield f"{request.mark} has the answer of an attempt that was given up"
    asking = {request.said.place for request in seen.tasks if request.is_planned}  # what may answer it does not queue
    queued = (each for each in seen.tasks if _is_plain(each) and each.said.place not in asking)
    queued = (each for each in queued if not seen.continues(each.mark))
    plain = {each: seen.answers.get((each.bots[0], each.mark)) for each in queued}
    for request, answers in plain.items():
        if any(answers and plain.get(each) and answers[0][2] < plain[each][0][2] for each in request.follows):
            yield f"{request.mark} was answered before an earlier request"


def isolation(seen):
    for turn in seen.turns:
        request = seen.people.requests[turn.mark]
        for mark in sorted(set(re.findall(MARK, turn.seen)) - set(turn.marks)):
            if turn.bot == "translator" or seen.people.requests[mark].said.place != request.said.place:
                yield f"{turn.bot} saw {mark} while it worked on {turn.mark}"
        is_in_a_chain = len(request.bots) > 1 and turn.bot not in ("concierge", "planner")
        for bot, mark in re.findall(rf"answer:(\w+):({MARK}):", turn.seen) if is_in_a_chain else ():
            if bot != "report" and mark != turn.mark and len(seen.people.requests[mark].bots) > 1:
                yield f"{turn.bot} saw a step of {mark} while it worked on {turn.mark}"
    ours = (text for post in seen.posts if not re.search(MARK, post.text) for text in (post.text, *post.versions))
    notices = {words for text in ours if len(words := _letters(text)[:40]) > 15}
    for turn in seen.turns:
        shown = _letters(turn.seen)
        yield from (f"{turn.bot} saw our notice {each}" for each in sorted(notices) if each in shown)
    for (bot, mark), posts in seen.answers.items():
        if any(place != seen.people.requests[mark].said.place for _, place, _ in posts):
            yield f"{bot}'s answer to {mark} is in another conversation"


def authorised(seen):
    pressed = seen.pressed
    yield from (f"a request with {flaw} was taken" for flaw in seen.people.forgeries_taken)
    for request, task in seen.tasks.items():
        if task.state == "stopped" and not (seen.people.alice_said["stop"] or pressed("Cancel", request.mark)):
            yield f"{request.mark} was stopped, and not by its author"
        for event in seen.events(task, *_ORDERS):
            if event.actor != task.author.id and _known_as(seen, task) == task.id:
                yield f"{request.mark} was {event.event} by {event.actor}"
        has_run = any(turn.mark == request.mark and turn.bot in request.bots for turn in seen.turns)
        if request.is_planned and has_run and not pressed("Run", request.mark):
            yield f"{request.mark} ran a plan that its author had not confirmed"
    for mark in seen.schedule.host.permitted if seen.schedule.host else ():
        if not (pressed("Approve", mark) or pressed("Allow for this task", mark)):
            yield f"{mark} acted without its author's approval"


def secrets_stay(seen):
    schedule = seen.schedule
    outlets = {
        "a model or the host": [turn.seen for turn in seen.turns],
        "a peer": [bytes(request.signed.claims.body) for request in schedule.network.requests],
        "the log": [record.__dict__ for record in schedule.log],
        "a post": [post.text for post in seen.posts],
        "another server": [str(each.headers) for each in schedule.elsewhere.requests],
    }
    tokens = {TOKEN, *secrets_in(getattr(schedule.chat, "config", {})), *schedule.revoked_tokens}
    tokens |= {*schedule.service.tokens(schedule.chat)}
    for name, text in zip(outlets, map(repr, outlets.values()), strict=True):
        if any(token in text for token in tokens):
            yield f"a platform token reached {name}"


def one_way_out(seen):
    shown = repr([(post.text, post.versions) for post in seen.posts])
    yield from (f"a post showed {each}" for each in (THOUGHT, SECRET, "@everyone") if each in shown)


def _given_up_early(seen):
    """By the clock, which a scene may move past all the reminders at once."""
    last_reminder_s = seen.schedule.crew.deployment.settings.limits.reminders_s[-1]
    for request, task in seen.tasks.items():
        is_given_up = task.state == "paused" and OUTAGE in repr(task.reason)
        if is_given_up and seen.events(task, "paused")[-1].at < task.progress_at + last_reminder_s:
            yield f"{request.mark} gave up on an outage before the time of its last reminder"


def _known_as(seen, task):
    """A reply that was stopped together with its task goes by that task's id."""
    is_reply = any(event.reason == "task_stopped" for event in seen.events(task, "stopped"))
    steered = is_reply and seen.schedule.crew.store.tasks.get(task.features.offer.to)
    return steered.id if steered and steered.state == "stopped" else task.id


def _is_open(task, post):
    """Whether the post has the step's question that the task waits on, which needs no buttons."""
    return task.question.kind == "step" and not task.question.choices and task.question.subject in post.text


def _named(request):
    return re.findall(r"@\S+", request.text)


def _letters(text):
    return re.sub(r"\W", "", text)


def _is_plain(request):
    return request.bots in (["concierge"], ["writer"])
