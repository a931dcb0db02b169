"""The designer: from a request to new bots, or a change to one, for the author to confirm."""

import json
from functools import cached_property, partial

from threadcrew.agents import card_index
from threadcrew.agents.draft_loop import DraftLoop, answered_questions, ask_author
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.domain.bots.allowances import Allowance, Permission
from threadcrew.domain.bots.bot import VERSIONS_KEPT, BotVersion
from threadcrew.domain.messages.routing import bot_name
from threadcrew.domain.people import access
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import DESIGNER
from threadcrew.domain.task.attempt_results import AskBack, Decision, Decline, Result
from threadcrew.domain.task.intents import Blueprint, Creation, Revision
from threadcrew.features.bot_design import blueprints, confirmations, rights
from threadcrew.features.bot_design.blueprints import Fault
from threadcrew.features.bot_design.designs import Design, Designed
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.tasks import bot_resolution

_BOTS_CHARS = 20_000
_ALLOWANCE_CHARS = 20_000
_FAULTS = {f"fault.{key}": text for key, text in TEXTS["designer"]["faults"].items()}


async def design(job: Job) -> Result:
    designer, loop = _Designer(job), DraftLoop(Designed, _FAULTS, quoted_chars=20_000)
    outcome = await loop.run(lambda: job.ask_with_files(partial(designer.prompt, loop.sent_back)), designer.decide)
    if isinstance(outcome, Phrase):
        fault = outcome if loop.draft else phrase("fault.malformed", **outcome.values)
        return Result(decision=Decline(phrase("refusal.no_design", reason=fault)))
    return outcome


class _Designer:
    def __init__(self, job: Job) -> None:
        self._job, self._task, self._store = job, job.task, job.store
        self._cards = rights.visible_bots(job.store, job.task)
        intent = job.task.intent
        self._before = intent.blueprints if isinstance(intent, Creation) else ()
        self._open = intent.bot_version if isinstance(intent, Revision) else None
        """The bot that is being changed, with what has been suggested for it so far."""
        self._has_opened = False

    def prompt(self, sent_back: str, attached: str) -> Prompt:
        job, task, texts = self._job, self._task, TEXTS["designer"]
        cards = [card.replace(text="") if job.catalog.objection(card.name, card) else card for card in self._cards]
        context = (
            fenced("bots", card_index.index(cards, _BOTS_CHARS)[0]),
            fenced("allowance", card_index.first_lines(self._on_offer(), _ALLOWANCE_CHARS)),
            joined(job.facts, job.history().text, attached),
            self._before and fenced("designs", "\n".join(each.design for each in self._before)),
            self._open and fenced("definition", _definition(self._open), self._open.card.name),
            task.edit and fenced("edit", task.edit),
            answered_questions(task.exchange),
            sent_back,
        )
        system = prompt.system(DESIGNER, job.message, texts["task"], task.edit and texts["edit"])
        return Prompt(system, prompt.request(job.message, job.now, *context), output=Designed)

    def decide(self, designed: Designed) -> Decision | Phrase | None:
        """Returns None after opening a bot, which the next prompt shows. A request may open one bot."""
        try:
            return self._decide(designed)
        except Refusal as refusal:
            return Decline(refusal.why)
        except Fault as fault:
            return fault.why

    def _decide(self, designed: Designed) -> Decision | None:
        task, name = self._task, bot_name(designed.bot)
        if designed.kind == "question" and designed.question:
            return ask_author(designed.question)
        if designed.kind in ("create", "question"):
            return self._create(designed)
        if designed.kind == "delete":
            identities = self._store.people.get(identity(task.address.platform, task.author.id)).identities
            own = (schedule for each in identities for schedule in self._store.schedules.of(each))
            return confirmations.deletion(task, rights.to_delete(self._store, task, name), own)
        (present,) = self._store.bot_versions.present([rights.to_change(self._store, task, name)])
        if designed.kind == "restore":
            return self._revise(present, self._restored(present, designed.version))
        if designed.kind == "change" and self._open and self._open.card.id == present.card.id:
            if self._open.number != present.number:
                raise Refusal("changed_meanwhile", bot=name)
            allowance = rights.to_give(self._store, task, present)
            return self._revise(present, blueprints.altered(self._open, designed.alteration, allowance))
        if self._has_opened:
            raise Fault("undecided")
        self._open, self._has_opened = present, True
        return None

    def _create(self, designed: Designed) -> Decision:
        job, task = self._job, self._task
        usable = job.catalog.usable(self._cards)
        fits = next((card for card in usable if card.name == bot_name(designed.existing)), None)
        existing = phrase("design.existing", bot=fits.name, card=fits.text[:300] or "—") if fits else None
        try:
            rights.check_may_create(self._store, task, len(designed.designs))
        except Refusal as refusal:
            return Decline(phrase("design.refused", existing=existing or "", reason=refusal.why))
        if fits and existing and not designed.designs:
            question = phrase("design.only_existing", existing=existing)
            return AskBack(question, TEXTS["designer"]["fits"].format(bot=fits.name))
        designs = [each.model_copy(update={"name": bot_name(each.name)}) for each in designed.designs]
        if not designs:
            raise Fault("undecided")
        for number, each in enumerate(designs):
            if not rights.is_free(self._store, each.name) or each.name in [other.name for other in designs[:number]]:
                raise Fault("name", bot=each.name)
        return confirmations.creation(task.id, list(map(self._blueprint, designs)), self._before, existing)

    def _blueprint(self, design: Design) -> Blueprint:
        """Builds a design's blueprint. A kept one is copied, so that the model cannot reword it."""
        kept = next((each for each in self._before if each.bot_version.card.name == design.name), None)
        if design.keep and kept:
            return kept
        if design.host and design.host not in self._hosts:
            raise Fault("not_allowed", name=design.host[:100])
        return blueprints.blueprint(design, self._task, self._allowance, self._job.deployment.settings.language)

    def _restored(self, present: BotVersion, version: int | None) -> BotVersion:
        number = version or present.number - 1
        if (earlier := self._store.bot_versions.get(present.card.id, number)) is None:
            oldest = max(present.number - VERSIONS_KEPT + 1, 1)
            raise Refusal("no_such_version", bot=present.card.name, oldest=oldest, present=present.number)
        if access.runs_the_deployment(self._task.author):
            return present.with_contents_of(earlier)
        try:
            return blueprints.restored(present, earlier, rights.to_give(self._store, self._task, present))
        except Fault as fault:
            raise Refusal("cannot_restore", reason=fault.why) from None

    def _revise(self, present: BotVersion, new: BotVersion) -> Decision:
        if not confirmations.difference(present, new):
            raise Refusal("no_difference", bot=present.card.name)
        return confirmations.revision(self._task.id, present, new.replace(by=self._task.author.name))

    @cached_property
    def _allowance(self) -> Allowance:
        return bot_resolution.allowance(self._store, self._task.scope, self._task.author, self._cards)

    @cached_property
    def _hosts(self) -> list[str]:
        """The hosts that take new bots for this installation."""
        installation = self._task.scope.installation
        return [host.name for host in self._store.hosts.all() if host.takes_bots and installation in host.installations]

    def _on_offer(self) -> list[str]:
        """List what a new bot may be given. Knowledge comes last, since there may be too much of it to show."""
        allowed = sorted(self._allowance.grants, key=lambda item: item.sort == "knowledge")
        return [self._line(item) for item in allowed if item.sort != "host" or item.name in self._hosts]

    def _line(self, item: Permission) -> str:
        server = self._job.deployment.settings.mcp.get(item.name.partition(".")[0]) if item.sort == "tool" else None
        skill = self._allowance.material(item) if item.sort == "skill" else None
        about = server.about if server else skill.description if skill else ""
        return f"{item.sort} {json.dumps(item.name, ensure_ascii=False)} {' '.join(about[:200].split())}".strip()


def _definition(bot_version: BotVersion) -> str:
    bot = bot_version.bot
    skills, knowledge = ([each.name for each in materials] for materials in (bot.skills, bot.knowledge))
    fields = {"version": bot_version.number, "card": bot_version.card.text, "tools": bot.tools}
    listed = json.dumps(fields | {"skills": skills, "knowledge": knowledge}, ensure_ascii=False)
    return f"{listed}\ninstructions:\n{bot.instructions}"
