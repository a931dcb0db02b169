"""Encrypts a step's work to its host's key, and puts it in that host's mailbox."""

from datetime import datetime

from threadcrew.agents.context import links, window
from threadcrew.agents.context.waits import StepWaits
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.builds import build_rounds
from threadcrew.domain.builds.contracts import Contract
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.files.file import File
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.schedules.time_zones import local_time
from threadcrew.domain.settings import CONCIERGE, DEFAULT_MODEL, Limits
from threadcrew.domain.task import basic_rules, read_marks, steering, streaming, waiting
from threadcrew.domain.task.effects import Change, Summarise, change
from threadcrew.domain.task.hints import HintState
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.features.builds import prompts
from threadcrew.features.hosts import step_waits
from threadcrew.files import model_inputs, storage
from threadcrew.files.model_inputs import Reading
from threadcrew.platforms import platform_at
from threadcrew.prompts import hand_overs, prompt, steps
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.fences import joined
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution, summaries
from threadcrew.tasks.transaction import Transaction
from threadcrew.wire.keys import seal
from threadcrew.wire.messages import BuildRound, Work, Workspace


def send(transaction: Transaction, task: Task, card: Card, request: Message) -> Change:
    store, now, limits = transaction.store, transaction.now, transaction.limits
    assert card.host
    host = store.hosts.get(card.host) or Host(card.host)
    installation = task.scope.installation
    if why := host_steps.obstacle(host, installation):
        return basic_rules.pause(task, why)
    assert host.keys
    time = local_time(now, task.author, transaction.settings)
    message = bot_resolution.request(task, request)
    earlier = window.history_for(store, task, message, time.tzinfo)
    if earlier.wants_summary:
        _have_summarised(transaction, task)
    message, unread = links.with_linked(transaction.deployment, task, message, time.tzinfo)
    task = read_marks.after_reading(task) if links.in_request(task, message) else task
    waited = step_waits.so_far(transaction.deployment, task, time)
    noted = task.replace(history_note=task.history_note or earlier.note or waited.meanwhile.shown.note)
    sent = host_steps.send(noted, card, host, installation, now, limits)
    if contract := contract_of(task):
        work = _round(store, task, message, contract, limits, time)
    else:
        work = _work(transaction, task, card, message, earlier, waited, time)
    sealed = seal(work, host.keys.sealing, task.id, sent.task.attempts)
    transaction.also(lambda batch: batch.put_work(host.name, task.id, sealed))
    notices = [Notice(phrase("room.notes", notes=tuple(unread)), "links")] if unread else []
    size, told_until = _prompt_bytes(work), waited.meanwhile.order
    return sent.then(lambda task: change(task.placed(prompt_bytes=size, told_until=told_until), *notices))


def room_name(task: Task) -> str:
    room = task.workplace or task.address
    return f"{platform_at(room).title}, {room.room}"


def _work(
    transaction: Transaction,
    task: Task,
    card: Card,
    message: Message,
    earlier: History,
    waited: step_waits.Waited,
    now: datetime,
) -> Work:
    store, can_wait = transaction.store, waiting.can_wait(task)
    earlier = earlier.without(waited.meanwhile.shown.lines)
    envelope, bot = store.tasks.envelope(task.id), bot_resolution.bot(store, task, card)
    context, files = host_steps.context_of(task), storage.for_step(store, task)
    # A plain answer that has called for another bot has left its changes in the conversation's worktree.
    began_plain = task.plan is None and task.intent is None and len(envelope.target) == 1
    facts = prompt.facts(bot_resolution.facts(store, task))
    chain = task.stands_alone and steps.in_chain(task, bot_resolution.earlier(store, task))
    goes_on = joined(waited.endings, waited.meanwhile.text, _how_it_goes_on(task))
    event = steps.about_event(task, message)
    so_far = task.current.role is Role.ANSWER and hand_overs.so_far(task.features.hand_overs)
    unread = attachments(Reading(unread=task.missing))
    return Work(
        bot.name,
        context,
        host_steps.plain_context(task.address, task.steps[0].bot) if began_plain else context,
        f"{task.id}-{task.step}",
        steps.system(task, message, bot, card),
        prompt.request(message, now, facts, chain, steps.sent_back(task), unread, so_far, goes_on, event),
        earlier.text,
        "" if task.is_chain else step_waits.without_told(task, earlier.since_answer_of(bot.name)).text,
        room_name(task),
        transaction.limits.approval_s,
        tuple(map(for_host, files)),
        streaming.is_wanted(task) and bool(platform_at(task.address).stream_every_s),
        task.sees_conversation,
        task.sees_conversation and (earlier.has_more or task.has_gap),
        Workspace(card.id, bot.skills, store.bot_versions.documents(bot.knowledge)) if card.origin else None,
        has_files=earlier.may_have_files or _have_more(files),
        known_hints=tuple(hint.id for hint in steering.hints_in(task, HintState.KEPT)),
        can_ask=steering.can_ask(task),
        reads_rooms=task.sees_conversation,
        can_pass=basic_rules.may_pass_on(task, transaction.limits.task_hops),
        can_wait=can_wait,
        triggers=StepWaits(transaction.deployment, task, now).trigger_names if can_wait else "",
    )


def _how_it_goes_on(task: Task) -> str:
    """Tell the agent if its last attempt ended with a question that is now answered, or without its author's words."""
    last, hints = task.host_usage.attempt if task.host_usage else None, task.features.hints
    if any(hint.question and hint.after_attempt == last for hint in hints):
        return str(TEXTS["hosts"]["goes_on"])
    return str(TEXTS["hosts"]["goes_on_with_words"]) if any(hint.owed_to == last for hint in hints) else ""


def _have_summarised(transaction: Transaction, task: Task) -> None:
    """Have the default model summarise the history, but only where the concierge may see it anyway."""
    settings, bots = transaction.settings, transaction.store.bots
    if not settings.has_default_model or bots.catalog(task.scope, task.author).objection(CONCIERGE, None):
        return
    capacity = min(window.history_capacity(settings.models[settings.model_name(DEFAULT_MODEL)]), window.DEFAULT_CHARS)
    if summaries.commission(transaction, task, DEFAULT_MODEL, capacity):
        transaction.signal(Summarise(task.address.conversation))


def _round(store: Store, task: Task, message: Message, contract: Contract, limits: Limits, now: datetime) -> Work:
    """Return a round's work. It has no history or workspace facts, since what a build writes may be published."""
    context = host_steps.context_of(task)
    report = store.tasks.report(contract.report) if contract.report else None
    return Work(
        task.bot,
        context,
        context,
        f"{task.id}-{task.step}",
        prompts.system(message, contract),
        prompts.request(task, message, now, contract, report, attachments(Reading(unread=task.missing))),
        room=room_name(task),
        approval_s=limits.approval_s,
        files=tuple(map(for_host, task.files_given)),
        order=BuildRound(
            contract.replace(previous=contract.previous and for_host(contract.previous)),
            build_rounds.next_round(task),
            limits.build_round_s,
        ),
    )


def _prompt_bytes(work: Work) -> int:
    """Estimate the prompt's size. Files count only up to the space that a prompt has for them."""
    texts = work.system + work.history + work.request
    return len(texts.encode(errors="replace")) + min(sum(file.size for file in work.files), model_inputs.DEFAULT_CHARS)


def _have_more(files: list[File]) -> bool:
    """Whether these files have more than a prompt shows of them."""
    renditions = [file.rendition for file in files if file.rendition]
    size = sum(each.text.size for each in renditions if each.text)
    return size > model_inputs.DEFAULT_CHARS or any(each.source for each in renditions)


def for_host(file: File) -> File:
    media_type = file.rendition.media_type if file.rendition else file.media_type
    return file.replace(media_type=media_type, readers=(), attachment="")
