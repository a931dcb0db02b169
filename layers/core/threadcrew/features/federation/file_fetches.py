"""Fetches the files of a peer's call, or of a peer's result. It runs in the platform worker, which signs the grants."""

from collections.abc import Iterator

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation import call_files
from threadcrew.domain.federation.call_messages import CallGrant
from threadcrew.domain.federation.calls import PeerFile, PeerFiles
from threadcrew.domain.files.file import LINK_PATH, File, Unread
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import SignGrant
from threadcrew.domain.task.task import Task
from threadcrew.features.federation import addresses, file_copies, file_grants
from threadcrew.files import bot_files

_ALL_WITHIN_S = 240
"""No download begins later, so a slow peer cannot use up the worker's time or the step's."""


def of_the_call(deployment: Deployment, task: Task) -> Iterator[File | Unread]:
    assert task.caller
    assert task.caller.files
    return _fetched(deployment, task, task.caller.files)


def result_with_files(deployment: Deployment, task: Task, result: Result) -> Result:
    """A peer's result with the files that have arrived. Its tokens are counted already."""
    assert result.at_peer
    copies = list(_fetched(deployment, task, result.at_peer))
    lost = tuple(file for file, copy in zip(result.at_peer.files, copies, strict=True) if isinstance(copy, Unread))
    files = tuple(dict.fromkeys(copy for copy in copies if isinstance(copy, File)))
    return result.replace(files=files, at_peer=result.at_peer.replace(files=lost) if lost else None, tokens=0)


def _fetched(deployment: Deployment, task: Task, offered: PeerFiles) -> Iterator[File | Unread]:
    """Each copy belongs to the attempt, like a file that it made, and takes its type from its name."""
    fitting, until = call_files.within_limits(offered.files), deployment.clock() + _ALL_WITHIN_S
    for number, file in enumerate(offered.files):
        ours = bot_files.made_by(task, f"fetched-{number}", file.name)
        url = _address(deployment, task, offered, file) if file in fitting and deployment.clock() < until else None
        yield file_copies.for_a_step(
            deployment, task, url, ours.replace(size=file.size, sha256=file.sha256, home=offered.peer)
        )


def _address(deployment: Deployment, task: Task, offered: PeerFiles, file: PeerFile) -> str | None:
    if not (deployment.store.peers.present(offered.peer) and addresses.is_fit(offered.url, deployment.settings.url)):
        return None
    grant = CallGrant(offered.key, file.id, is_of_result=task.caller is None)
    return offered.url + LINK_PATH + file_grants.sign(deployment, SignGrant(offered.peer, msgspec.to_builtins(grant)))
