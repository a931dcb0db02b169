"""A preview's address, and the archive behind one."""

import secrets

from threadcrew.deployment import Deployment
from threadcrew.domain.builds.contracts import Delivered
from threadcrew.domain.builds.project import Site
from threadcrew.domain.files.file import File
from threadcrew.domain.people.codes import digest
from threadcrew.store import Store

_DAY_S = 24 * 3600
_FILE_ID_CHARS = 32


def open_site(deployment: Deployment, archive: File) -> Delivered:
    """Create a preview's address. Its token is the archive's id and a secret, of which only a digest is kept here."""
    settings, now, secret = deployment.settings, deployment.clock(), secrets.token_hex(16)
    site = Site(archive.id, digest(secret), now + settings.limits.preview_days * _DAY_S)
    batch = deployment.store.batch(now)
    batch.add_site(site)
    batch.commit()
    return Delivered(f"{settings.preview_url}/{archive.id}{secret}/", site.expires_at)


def archive_behind(store: Store, token: str, now: float) -> File | None:
    site = store.projects.site(token[:_FILE_ID_CHARS], digest(token[_FILE_ID_CHARS:]), now)
    return store.files.get(site.file) if site else None
