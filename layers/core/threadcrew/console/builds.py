"""Delivered software. An owner sees every version, and anyone else those that were built for them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from threadcrew.console.pagination import Page, page
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.builds.project import Version
from threadcrew.domain.denials import Denial
from threadcrew.domain.files.file import File
from threadcrew.domain.people import access
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.person import identity
from threadcrew.domain.task.task import Task
from threadcrew.features.builds import sites
from threadcrew.features.builds.previews.pages import INDEX
from threadcrew.features.builds.previews.site_cache import OpenSite, Unservable
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

_ADDRESS_LASTS_S = 3600  # in which a download can be resumed


class Round(NamedTuple):
    number: int
    at: float
    failed: list[str]
    """The names of the findings that failed."""


def listed(store: Store, viewer: Account, project: str | None, cursor: str | None, limit: int) -> Page[Version]:
    def versions(until: float) -> Iterable[tuple[float, Version]]:
        found = store.projects.versions(project) if project else store.projects.all_versions(until)
        return ((version.at, version) for version in found)

    return page([versions], cursor, limit, _seen_by(store, viewer))


def visible(store: Store, viewer: Account, project: str, number: int) -> Version:
    version = store.projects.version(project, number)
    if version is None or not _seen_by(store, viewer)(version):
        raise Denial("missing", "no_such_version", "There is no such version.")
    return version


def download_address(deployment: Deployment, version: Version, file_id: str) -> str:
    file = _kept(deployment.store, next((file for file in version.built.files if file.id == file_id), None))
    return deployment.blobs.address(file.id, file.name, _ADDRESS_LASTS_S)


def is_a_site(version: Version) -> bool:
    return version.contract.target == "site" and version.built.package is not None


def renew_preview(deployment: Deployment, by: Account, project: str, number: int) -> Version:
    """Opens a new preview, unless the version's last one is still open."""
    seen = visible(deployment.store, by, project, number)
    if deployment.clock() < seen.delivered.expires_at:
        return seen
    fresh = sites.open_site(deployment, _servable(deployment, seen))

    def work(transaction: Transaction) -> Version:
        version = visible(transaction.store, by, project, number)
        if transaction.now < version.delivered.expires_at:
            return version
        transaction.also(lambda batch: batch.add_version(version.replace(delivered=fresh)))
        _note(transaction, "preview_opened", by, version)
        return version.replace(delivered=fresh)

    return commit_and_send(deployment, work)


def delete(deployment: Deployment, by: Account, project: str, number: int) -> None:
    def work(transaction: Transaction) -> None:
        version = visible(transaction.store, by, project, number)
        transaction.also(lambda batch: batch.delete_version(version))
        _note(transaction, "version_deleted", by, version)

    commit_and_send(deployment, work)


def rounds(task: Task, events: Iterable[AuditEvent]) -> list[Round]:
    """A build's checked rounds, oldest first. They are numbered from the last, as retention may delete early ones."""
    checks = [event for event in events if event.event in ("checks_passed", "checks_failed")]
    first = max((task.built.round if task.built else 0) - len(checks), 0) + 1
    return [Round(number, event.at, event.reason.split()) for number, event in enumerate(checks, first)]


def _seen_by(store: Store, viewer: Account) -> Callable[[Version], bool]:
    is_theirs = partial(access.is_owner_or_linked_author, viewer.author, store.people.get(viewer.identity))
    return lambda version: is_theirs(identity(version.address.platform, version.author.id))


def _kept(store: Store, file: File | None) -> File:
    if file is None or store.files.get(file.id) is None:
        raise Denial("missing", "no_such_file", "That file is no longer kept.")
    return file


def _servable(deployment: Deployment, version: Version) -> File:
    """Returns a site's package if it can be previewed. The host checks that only if the contract has a preview."""
    if not is_a_site(version):
        raise Denial("conflict", "not_a_site", "Only a static site that was packaged can have a preview.")
    package = _kept(deployment.store, version.built.package)
    try:
        site = OpenSite(deployment, package)
        site.close()
        if INDEX not in site.files:
            raise Unservable(f"it has no {INDEX}")
    except Unservable as why:
        raise Denial("conflict", "site_unservable", f"This site can have no preview, because {why}.") from None
    return package


def _note(transaction: Transaction, event: str, by: Account, version: Version) -> None:
    transaction.note(f"project:{version.contract.project}", Audit(event, by.id, reason=f"version:{version.number}"))
