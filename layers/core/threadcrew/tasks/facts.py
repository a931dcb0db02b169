"""`remember`, `forget` and `memories`."""

from threadcrew.domain import access
from threadcrew.domain.audit import Audit
from threadcrew.domain.facts import MAX_FACT_CHARS, MAX_FACTS, Fact, flattened
from threadcrew.domain.messages import Author
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.redaction import redact
from threadcrew.domain.results import Command
from threadcrew.domain.tasks import Task
from threadcrew.tasks.transaction import Transaction


def keep(transaction: Transaction, installation: str, words: str, by: Author) -> Fact:
    text = redact(flattened(words))
    if len(text) > MAX_FACT_CHARS:
        raise Refusal("fact_too_long", length=len(text), limit=MAX_FACT_CHARS)
    facts = transaction.store.facts(installation)
    if known := next((fact for fact in facts if fact.text == text), None):
        return known
    number = min(set(range(1, MAX_FACTS + 2)) - {fact.number for fact in facts})
    if number > MAX_FACTS:
        raise Refusal("too_many_facts", limit=MAX_FACTS)
    fact = Fact(number, text, by.id, by.name)
    transaction.also(lambda batch: batch.add_fact(installation, fact))
    transaction.note(installation, Audit("fact_added", by.id, reason=str(number)))
    return fact


def drop(transaction: Transaction, installation: str, number: int, by: Author) -> Fact:
    fact = next((fact for fact in transaction.store.facts(installation) if fact.number == number), None)
    if fact is None:
        raise Refusal("forget_which")
    if not access.is_master(by, fact.author):
        raise Refusal("not_your_fact")
    transaction.also(lambda batch: batch.delete_fact(installation, fact))
    transaction.note(installation, Audit("fact_deleted", by.id, reason=str(fact.number)))
    return fact


def _remember(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    if not flattened(command.text):
        raise Refusal("remember_what")
    if command.privacy != "public":
        raise Refusal("fact_in_private" if command.privacy else "room_unknown")
    return phrase("facts.saved", number=keep(transaction, asker.scope.installation, command.text, asker.author).number)


def _forget(transaction: Transaction, asker: Task, command: Command) -> Phrase:
    fact = drop(transaction, asker.scope.installation, command.part, asker.author)
    return phrase("facts.forgotten", number=fact.number, text=fact.text)


def _list(transaction: Transaction, asker: Task, _: Command) -> Phrase:
    facts = transaction.store.facts(asker.scope.installation)
    lines = tuple(phrase("facts.line", number=fact.number, text=fact.text, author=fact.authors_name) for fact in facts)
    return phrase("facts.all", facts=lines) if lines else phrase("facts.none")


COMMANDS = {"remember": _remember, "forget": _forget, "memories": _list}
