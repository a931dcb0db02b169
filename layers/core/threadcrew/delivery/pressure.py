"""Remembers where a platform has rate-limited ornament: reactions, streamed text and a checklist's progress.

Ornament never delays an answer. Under pressure none is added, which leaves the rate limit to the calls that take stale
ornament away. Those wait outside the outbox's order, and are repeated for as long as they are rate-limited.
Each process learns of pressure by itself, so that a delivery needs no further read of the table.
"""

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.outgoing import GRACE_S
from threadcrew.domain.messages.posts import Post, Reaction

_UNTIL_SWEPT_S = GRACE_S + 60


def note(deployment: Deployment, post: Post, retry_after_s: float, *, leaves_stale: bool) -> None:
    """Note a rate limit. If stale ornament is left, the pressure lasts until the sweeper has come back for that."""
    until = deployment.clock() + retry_after_s + leaves_stale * _UNTIL_SWEPT_S
    deployment.pressure_until[_key(post)] = max(until, deployment.pressure_until.get(_key(post), 0))


def lasts_s(deployment: Deployment, post: Post) -> float:
    """Return how long ornament like this post's is still held back in its installation."""
    return max(deployment.pressure_until.get(_key(post), 0) - deployment.clock(), 0)


def _key(post: Post) -> tuple[str, bool]:
    """Platforms limit reactions apart from edits, so pressure on one does not hold back the other."""
    return post.address.installation_key, isinstance(post.content, Reaction)
