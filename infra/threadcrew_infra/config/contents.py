"""Stores the text of skills and knowledge, and deletes what nothing needs any longer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.bot import BotVersion, Contents
from threadcrew.domain.task.intents import Creation, Intent, Revision
from threadcrew.store import Store


@contextmanager
def storing(deployment: Deployment, contents: Iterable[Contents]) -> Iterator[None]:
    """Stores the texts before and after the block that publishes their bots, in case `drop_unused` ran meanwhile."""
    by_digest = {each.digest: each for each in contents}
    _put_missing(deployment, by_digest)
    yield
    _put_missing(deployment, by_digest)


def drop_unused(deployment: Deployment) -> None:
    """Deletes the texts that no bot uses. It then checks again, and restores any that a bot has started to use."""
    store = deployment.store
    if not (stored := store.bot_versions.digests()):
        return
    if not (unused := store.bot_versions.contents(stored - _in_use(store))):
        return
    for digest in unused:
        batch = store.batch(deployment.clock())
        batch.delete_contents(digest)
        batch.commit()
    _put_missing(deployment, {digest: unused[digest] for digest in unused.keys() & _in_use(store)})


def _put_missing(deployment: Deployment, by_digest: dict[str, Contents]) -> None:
    """Stores the missing texts one at a time, since together they may exceed a transaction's size."""
    for digest in by_digest.keys() - deployment.store.bot_versions.digests() if by_digest else ():
        batch = deployment.store.batch(deployment.clock())
        batch.put_contents(by_digest[digest])
        batch.commit()


def _in_use(store: Store) -> set[str]:
    """Returns the digests in use. Tasks are read first, since a proposed bot moves from its task to the table."""
    bot_versions = [bot_version for task in store.tasks.unfinished() for bot_version in _proposed(task.intent)]
    bot_versions += [each for card in store.bots.cards_with_concierge() for each in store.bot_versions.of(card.id)]
    bot_versions += store.bot_versions.configured()
    return {material.digest for each in bot_versions for material in each.bot.skills + each.bot.knowledge}


def _proposed(intent: Intent | None) -> list[BotVersion]:
    if isinstance(intent, Creation):
        return [blueprint.bot_version for blueprint in intent.blueprints]
    return [intent.bot_version] if isinstance(intent, Revision) else []
