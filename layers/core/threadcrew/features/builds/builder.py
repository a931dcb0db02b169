"""The builder's first step: drafting the contract. Its rounds run on a host."""

import json
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from threadcrew.agents.draft_loop import DraftLoop, answered_questions, ask_author
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.agents.outputs import Text
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.builds import echoes
from threadcrew.domain.builds.contracts import MAX_CHECKS, Abilities, Act, Check, Contract, Mode, Target
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import BUILDER
from threadcrew.domain.task import read_marks
from threadcrew.domain.task.attempt_results import AskFor, Decision, Decline, Result
from threadcrew.domain.task.plans import Role
from threadcrew.domain.text.redaction import redact
from threadcrew.features.builds import confirmation, projects, prompts, terms
from threadcrew.features.builds.projects import Basis
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import bot_resolution

Line = Annotated[str, Field(max_length=300)]
Command = Annotated[str, Field(max_length=1000)]
_RELATIVE = r"^[\w.#?=&%+~/-]*$"


class PageAct(BaseModel):
    do: Literal["click", "fill"]
    on: Annotated[Line, Field(min_length=1, description="A button's or link's text, or a field's label")]
    text: Line = ""


class Acceptance(BaseModel):
    """Either a command, or a path with acts."""

    name: Annotated[Line, Field(min_length=1)]
    feature: Annotated[Line, Field(description="The one of features that it tries, word for word")]
    command: Command = ""
    input: Annotated[Line, Field(description="Made-up text that the command gives and that expect has back")] = ""
    path: Annotated[Line, Field(pattern=_RELATIVE)] = ""
    acts: Annotated[list[PageAct], Field(max_length=10)] = []
    expect: Annotated[Line, Field(description="Exact text in the output, or visible on the page")] = ""


class Contracted(BaseModel):
    """The contract, or a question."""

    question: Text = ""
    unrelated: Annotated[bool, Field(description="The request is for other software. Give nothing else")] = False
    name: Annotated[str, Field(pattern="^([a-z0-9][a-z0-9-]{0,39})?$")] = ""
    mode: Mode = "package"
    target: Target = "other"
    features: Annotated[list[Line], Field(max_length=30)] = []
    checks: Annotated[list[Acceptance], Field(max_length=MAX_CHECKS)] = []
    bounds: Annotated[Text, Field(description="What it must not do, such as use real data, keys or payments")] = ""
    build: Command = ""
    test: Command = ""
    start: Command = ""
    folder: Annotated[Line, Field(pattern=r"^[\w./-]*$", description="Holds a built site's index.html")] = "."
    usage: Annotated[Text, Field(description="Instructions: how a person starts and uses it")] = ""
    host: Annotated[Line, Field(description="Only if just one of the hosts will do")] = ""


async def draft(job: Job) -> Result:
    try:
        basis = projects.basis(job.store, job.task, job.message)
        if basis is None:
            return Result(decision=AskFor(Role.PLAN))
        hosts = terms.hosts_for(job.store, job.catalog)
    except Refusal as refusal:
        return Result(decision=Decline(refusal.why))
    system, context = _briefing(job, basis, hosts)
    loop = DraftLoop(Contracted, TEXTS["builder"]["faults"], quoted_chars=20_000)

    def prompt_with(attached: str) -> Prompt:
        shown = prompt.request(prompts.without_report(job.message), job.now, context, attached, loop.sent_back)
        return Prompt(system, shown, output=Contracted)

    outcome = await loop.run(lambda: job.ask_with_files(prompt_with), lambda draft: _decide(job, draft, basis, hosts))
    if isinstance(outcome, Phrase):
        return Result(decision=Decline(phrase("refusal.no_contract", reason=outcome)))
    return outcome


async def stand_in(job: Job) -> Result:
    """Fail a round that reached the model worker, which happens only if it may not go to its host."""
    why = bot_resolution.objection(job.store, job.task, bot_resolution.card(job.store, job.task))
    error = phrase("reason.permission", reason=why) if why else phrase("reason.moved_to_host", bot=BUILDER)
    return Result(error=error, final=why is not None)


def _briefing(job: Job, basis: Basis, hosts: list[Host]) -> tuple[str, str]:
    task, texts = job.task, TEXTS["builder"]
    present = _before(job, basis)
    machines = {host.name: [host.builds.system, *host.builds.programs] for host in hosts if host.builds}
    context = joined(
        fenced("hosts", json.dumps(machines, ensure_ascii=False)[:5_000]),
        prompts.report(basis.report),
        present and fenced("contract", prompts.terms(present)),
        task.edit and fenced("edit", task.edit),
        answered_questions(task.exchange),
    )
    occasion = texts["edit"] if task.edit else basis.last and texts["change"]
    return prompt.system(BUILDER, job.message, texts["draft"], *texts["targets"].values(), occasion), context


def _decide(job: Job, drafted: Contracted, basis: Basis, hosts: list[Host]) -> Decision | Phrase:
    if drafted.unrelated and not job.task.suggestion:
        return AskFor(Role.PLAN)
    if drafted.question and not drafted.features:
        return ask_author(drafted.question)
    wanted = _contract(drafted, basis)
    if lacking := _lacks(wanted):
        return phrase("reason.contract_lacks", term=lacking)
    if fault := next(_faults_of_checks(wanted), None):
        return fault
    withheld = []
    if wanted.mode == "publication" and _may_repeat_other_rooms(job, basis):
        wanted, withheld = wanted.replace(mode="package"), [phrase("room.not_published")]
    contract, cautions = terms.assign_host(wanted, hosts, job.deployment.clock())
    return confirmation.suggestion(job.task.id, contract, [*withheld, *cautions], _before(job, basis))


def _may_repeat_other_rooms(job: Job, basis: Basis) -> bool:
    """Whether this task, the report's or the last version's has read beyond its conversation."""
    ids = job.task.id, basis.project.report, basis.last.task if basis.last else ""
    return any(map(read_marks.is_marked, job.store.tasks.many(filter(None, dict.fromkeys(ids)))))


def _before(job: Job, basis: Basis) -> Contract | None:
    """Return the contract that is being edited, or else the last version's."""
    return job.task.intent if isinstance(job.task.intent, Contract) else basis.last.contract if basis.last else None


def _contract(drafted: Contracted, basis: Basis) -> Contract:
    """Make the contract. Each text is stored as the post will show it, so the author confirms exactly what runs."""
    last, project = basis.last, basis.project
    checks = (
        Check(
            _line(each.name),
            _command(each.command),
            "" if each.command else each.path.lstrip("/"),
            () if each.command else tuple(Act(act.do, _line(act.on), _line(act.text)) for act in each.acts),
            _line(each.expect),
            _line(each.feature),
            _line(each.input) if each.command and drafted.target != "site" else "",
        )
        for each in drafted.checks
    )
    return Contract(
        drafted.name,
        drafted.mode,
        drafted.target,
        tuple(dict.fromkeys(filter(None, map(_line, drafted.features)))),
        tuple(checks),
        _line(drafted.bounds),
        drafted.host,
        Abilities(),
        _command(drafted.build),
        _command(drafted.test),
        _command(drafted.start) if drafted.target in ("server", "program") else "",
        drafted.folder.strip("/") or ".",
        _line(drafted.usage),
        project.id,
        project.report,
        project.digest,
        project.delivered + 1,
        last.built.source if last else None,
    )


def _lacks(contract: Contract) -> str | None:
    can_run = all(check.command or (contract.has_pages and check.expect) for check in contract.checks)
    paths = (contract.folder, *(check.path for check in contract.checks))
    needed = {
        "name": contract.name,
        "features": contract.features,
        "bounds": contract.bounds,
        "usage": contract.usage,
        "test": contract.test,
        "start": contract.start or contract.target in ("site", "other"),
        "checks": (contract.checks or contract.target == "other") and can_run,
        "folder": not any(".." in path.split("/") for path in paths),
    }
    return next((term for term, is_there in needed.items() if not is_there), None)


def _faults_of_checks(contract: Contract) -> Iterator[Phrase]:
    for check in contract.checks:
        if check.feature not in contract.features:
            yield phrase("reason.check_without_feature", name=check.name)
        if check.input and not (echoes.occurs(check.input, check.command) and echoes.echoed(check.input, check.expect)):
            yield phrase("reason.check_without_echo", name=check.name)


def _line(text: str) -> str:
    return redact(flattened(text))


def _command(text: str) -> str:
    """Redact a command but keep its inner spaces. The post spells out any invisible characters."""
    return redact(text.strip())
