"""The builder's prompts, for drafting a contract and for a round on a host."""

import json
from datetime import datetime

import msgspec

from threadcrew.domain.builds.build_rounds import failures
from threadcrew.domain.builds.contracts import Contract, about_check
from threadcrew.domain.messages.message import Message
from threadcrew.domain.settings import BUILDER
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.task import Task
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, group, joined
from threadcrew.prompts.texts import TEXTS

_TERMS = ("name", "mode", "target", "features", "bounds", "build", "test", "start", "folder", "usage", "checks")
_LONGEST_REPORT = 100_000


def terms(contract: Contract) -> str:
    shown = {name: msgspec.to_builtins(getattr(contract, name)) for name in _TERMS}
    return json.dumps(shown, ensure_ascii=False, indent=1)


def report(written: Report | None) -> str:
    return fenced("report", written.text[:_LONGEST_REPORT]) if written else ""


def without_report(message: Message) -> Message:
    """Drop a quoted report or delivery from the message. The prompt has our stored copy instead."""
    kept = tuple(quote for quote in message.quotations if not quote.cites)
    return message.replace(quote=None, forwards=kept)


def system(message: Message, contract: Contract) -> str:
    texts = TEXTS["builder"]
    next_version = contract.previous and texts["next_version"]
    return prompt.system(BUILDER, message, texts["agent"], texts["targets"].get(contract.target), next_version)


def request(
    task: Task, message: Message, now: datetime, contract: Contract, written: Report | None, *context: str
) -> str:
    """Return a round's request. It repeats everything, since the agent may have lost its session."""
    names = {about_check(index): check.name for index, check in enumerate(contract.checks)}
    failed = failures(contract, task.built) if task.built else []
    findings = [fenced("finding", each.evidence, names.get(each.about, each.about)) for each in failed]
    sent_back = joined(group("findings", findings), TEXTS["builder"]["sent_back"]) if findings else ""
    agreed = fenced("contract", terms(contract))
    return prompt.request(without_report(message), now, *context, report(written), agreed, sent_back)
