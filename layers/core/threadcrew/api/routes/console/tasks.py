from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, anyones
from threadcrew.api.fields import Given, IdInPath, Limit, Next, Time
from threadcrew.api.routes.console.build_fields import Finding, findings
from threadcrew.api.routes.console.fields import AuditEvent, Cost, Cursor, Moment, Spoken, Word
from threadcrew.console import answers, builds, tasks, timeline, tool_calls
from threadcrew.delivery.phrasebook import say, say_plainly
from threadcrew.domain import audit
from threadcrew.domain.builds import contracts
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.task import questions
from threadcrew.domain.task import task as records
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import State
from threadcrew.domain.text.redaction import redact
from threadcrew.store.reader import END_OF_TIME

_EXCERPT_CHARS = 200

Among = Annotated[
    Literal["unfinished", "waiting", "running", "unconfirmed", "paused", "done", "refused", "stopped"] | None, Query()
]

router = APIGatewayHttpRouter()


class TaskStep(BaseModel):
    bot: str
    role: Role
    duty: str


class Task(BaseModel):
    id: str
    state: State
    reason: str | None = Field(description="Why it is paused, was refused or cut off, or why its last attempt failed.")
    lacks_report: bool = Field(description="Whether its steps are done, and the report on them has failed.")
    excerpt: str | None = Field(description="The start of its request. Null if that went to no bot, or was taken back.")
    received_at: Time
    updated_at: Time
    platform: str
    author: str = Field(description="Their id on the platform.")
    authors_name: str
    conversation: str
    room: str
    route: str
    schedule: str | None = Field(description="That started it.")
    awaits_approval: bool
    steps: list[TaskStep]
    finished_steps: int


class Tasks(BaseModel):
    tasks: list[Task] = Field(description="A page may be short, even empty, and still have a next.")
    next: Next


class Span(BaseModel):
    kind: timeline.Kind = Field(
        description="A bot's attempt, the check of a host's result, or what the task waited for."
    )
    start: Time
    end: Time
    step: int
    bot: str | None
    attempt: int
    ended_by: str | None = Field(description="The event. Null while it lasts.")
    reason: str
    cost: Cost


class ToolCall(BaseModel):
    bot: str
    tool: str
    arguments: str | None = Field(description="In JSON, and whole but for secrets. Null if the request is not shown.")
    progress: tool_calls.Progress = Field(description="`started` stays if nobody knows what came of it.")


class Round(BaseModel):
    number: int
    at: Time
    passed: bool
    findings: list[Finding] = Field(description="All of the last round's. Of an earlier one, what failed.")


class TaskBuild(BaseModel):
    project: str
    version: int
    name: str
    rounds: list[Round] = Field(description="Those that have been checked.")
    delivered: bool = Field(description="Whether its version is stored.")


class OfferedAnswer(BaseModel):
    verb: answers.Verb
    label: str


class TaskQuestion(BaseModel):
    kind: questions.Kind
    text: str = Field(description="In Markdown, as its post has it.")
    digest: str | None = Field(description="Names exactly what is asked. Null if you can give no answer here.")
    is_cut: bool = Field(description="Whether `text` lacks a part of the action, which can then only be denied.")
    answers: list[OfferedAnswer] = Field(description="Those that you can give here, to an approval or at a budget.")


class GivenAnswer(Given):
    verb: answers.Verb
    digest: str = Field(max_length=64, description="Of the task's `question`.")


class TaskStory(BaseModel):
    task: Task
    request: str | None
    question: TaskQuestion | None = Field(description="What it waits for. Only an approval shows without the request.")
    spans: list[Span]
    tool_calls: list[ToolCall]
    build: TaskBuild | None = Field(description="Null if it has no contract, or if the request is not shown.")
    may_order: bool = Field(description="Whether you may stop and continue it.")
    cost: Cost
    unsent_posts: int
    events: list[AuditEvent]


@router.get("/tasks", summary="Your tasks, newest first. Owners: everyone's, the unfinished and then the last to end")
def list_tasks(
    state: Among = None,
    bot: Word = None,
    person: Annotated[str | None, Query(max_length=200, description="An id, or part of a name.")] = None,
    platform: Word = None,
    since: Moment = 0,
    until: Moment = END_OF_TIME,
    commands: Annotated[bool, Query(description="Whether to list commands and button presses.")] = True,
    language: Spoken = "en",
    cursor: Cursor = None,
    limit: Limit = 30,
) -> Tasks:
    call = anyones()
    states = tasks.UNFINISHED if state == "unfinished" else frozenset([State(state)] if state else State)
    wanted = tasks.Filter(states, bot, person, platform, since, until, commands)
    page = tasks.search(call.store, call.account, wanted, cursor, limit)
    requests = tasks.requests(call.store, page.items)
    return Tasks(tasks=[_shown(task, requests.get(task.id), language) for task in page.items], next=page.next)


@router.get("/tasks/<task>", summary="A task, with its request, its timeline and its tool calls")
def show_task(task: IdInPath, language: Spoken = "en") -> TaskStory:
    call = anyones()
    return _story(call, tasks.visible(call.store, call.account, task), language)


@router.post("/tasks/<task>/stop", summary="Stop a task, and say so in its conversation")
def stop_task(task: IdInPath, language: Spoken = "en") -> TaskStory:
    call = anyones()
    return _story(call, tasks.order(call.deployment, call.account, task, "stop"), language)


@router.post("/tasks/<task>/continue", summary="Continue a paused task, and say so in its conversation")
def continue_task(task: IdInPath, language: Spoken = "en") -> TaskStory:
    call = anyones()
    return _story(call, tasks.order(call.deployment, call.account, task, "continue"), language)


@router.post("/tasks/<task>/answer", summary="Approve or deny the action that a task waits with, or raise its budget")
def answer_task(task: IdInPath, body: GivenAnswer, language: Spoken = "en") -> TaskStory:
    call = anyones()
    return _story(call, answers.give(call.deployment, call.account, task, body.verb, body.digest), language)


def _story(call: Call, task: records.Task, language: Language) -> TaskStory:
    """An approver is shown the call that they have to decide on, and not what its author wrote."""
    events, is_theirs = call.store.audit.of_task(task.id), tasks.is_theirs(call.store, call.account, task)
    request = tasks.requests(call.store, [task]).get(task.id) if is_theirs else None
    spans = timeline.spans(events, call.deployment.clock() if task.unfinished else task.updated_at)
    return TaskStory(
        task=_shown(task if is_theirs else task.replace(reason=None), request, language),
        request=request,
        question=_question(call, task, request, language),
        spans=list(map(_span, spans)),
        tool_calls=[_tool_call(each, request) for each in tool_calls.of(call.store, task)],
        build=None if request is None else _build(call, task, events, language),
        may_order=is_theirs,
        cost=Cost.of(timeline.spent(events)),
        unsent_posts=tasks.unsent_posts(call.store, task),
        events=list(map(AuditEvent.of, events)),
    )


def _shown(task: records.Task, request: str | None, language: Language) -> Task:
    return Task(
        id=task.id,
        state=task.state,
        reason=say_plainly(task.reason, language) if task.reason else None,
        lacks_report=tasks.lacks_report(task),
        excerpt=request and request[:_EXCERPT_CHARS],
        received_at=task.created_at,
        updated_at=task.updated_at,
        platform=task.address.platform,
        author=task.author.id,
        authors_name=task.author.name,
        conversation=task.address.conversation,
        room=task.address.room,
        route=task.route,
        schedule=task.schedule,
        awaits_approval=task.active and task.open_approval is not None,
        steps=[
            TaskStep(bot=step.bot, role=step.role, duty=step.duty if request is not None else "") for step in task.steps
        ],
        finished_steps=task.step,
    )


def _question(call: Call, task: records.Task, request: str | None, language: Language) -> TaskQuestion | None:
    """A plan or the like may repeat a request that has been taken back."""
    question = task.open_question if task.unfinished else None
    if question is None or (request is None and question.kind != "approval"):
        return None
    text = questions.without_reason(question.text) if request is None else question.text
    verbs = answers.verbs_of(call.store, call.account, task, call.deployment.clock())
    return TaskQuestion(
        kind=question.kind,
        text=say(text, language) if question.kind == "approval" else redact(say(text, language)),
        digest=question.digest if verbs else None,
        is_cut=question.is_cut,
        answers=[
            OfferedAnswer(verb=verb, label=say(phrase(f"button.{question.kind}_{verb}"), language)) for verb in verbs
        ],
    )


def _build(call: Call, task: records.Task, events: list[audit.AuditEvent], language: Language) -> TaskBuild | None:
    if (contract := contract_of(task)) is None:
        return None
    version = call.store.projects.version(contract.project, contract.version)
    return TaskBuild(
        project=contract.project,
        version=contract.version,
        name=contract.name,
        rounds=[_round(each, contract, task.built, language) for each in builds.rounds(task, events)],
        delivered=version is not None and version.task == task.id,
    )


def _round(
    round_: builds.Round, contract: contracts.Contract, last: contracts.Built | None, language: Language
) -> Round:
    if last and last.round == round_.number:
        found = findings(contract, contract.required, last.findings, language)
    else:
        found = findings(contract, round_.failed, (contracts.Finding(about, False) for about in round_.failed))
    return Round(number=round_.number, at=round_.at, passed=not round_.failed, findings=found)


def _tool_call(call: tool_calls.Shown, request: str | None) -> ToolCall:
    """Its arguments may repeat a request that has been taken back."""
    is_shown = request is not None or call.progress == "awaits_approval"
    return ToolCall(
        bot=call.bot, tool=call.tool, arguments=call.arguments if is_shown else None, progress=call.progress
    )


def _span(span: timeline.Span) -> Span:
    return Span(
        kind=span.kind,
        start=span.start,
        end=span.end,
        step=span.step,
        bot=span.bot,
        attempt=span.attempt,
        ended_by=span.ended_by,
        reason=span.reason,
        cost=Cost.of(span.spend),
    )
