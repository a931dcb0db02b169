"""Writes files, and the projects, versions and sites of builds."""

from threadcrew.domain.builds.project import Project, Site, Version
from threadcrew.domain.files.file import File, Link, Rendition
from threadcrew.domain.messages.albums import Album
from threadcrew.store import keys
from threadcrew.store.table import Delete, Listing, Put
from threadcrew.store.writes.base import CLAIMS_LAST_S, Writes, encode

_CONVERSION_TAKES_S = 3600


class FileWrites(Writes):
    def put_album(self, album: Album) -> None:
        self._replace(keys.album(album.id), album, album.due_at, expires_at=self._now + CLAIMS_LAST_S)

    def put_file(self, file: File, *, is_first: bool = False) -> None:
        listing = Listing(keys.FILES, self._now)
        self._writes.append(Put(keys.file(file.id), encode(file), claim=is_first, listing=listing))

    def put_rendition(self, file_id: str, rendition: Rendition) -> None:
        """Stores a rendition, listed as older than its text and image so that retention deletes it first."""
        listing = Listing(keys.FILES, self._now - _CONVERSION_TAKES_S)
        self._writes.append(Put(keys.rendition(file_id), encode(rendition), listing=listing))

    def add_link(self, digest: str, link: Link) -> None:
        self._writes.append(Put(keys.link(digest), encode(link), expires_at=link.expires_at))

    def put_project(self, project: Project) -> None:
        self._replace(keys.project(project.id), project, listing=Listing(keys.MESSAGES, self._now))

    def add_version(self, version: Version) -> None:
        """Stores a build's version, and takes its files off the list by which retention would delete them."""
        key = keys.version(version.contract.project, version.number)
        self._replace(key, version, listing=Listing(keys.VERSIONS, version.at))
        for file in version.built.files:
            self._put(keys.file(file.id), file)

    def delete_version(self, version: Version) -> None:
        """Deletes a build's version, and lists its files as very old so that the sweeper soon deletes them."""
        self._writes.append(Delete(keys.version(version.contract.project, version.number)))
        for file in version.built.files:
            hidden = file.replace(sha256="")
            self._writes.append(Put(keys.file(file.id), encode(hidden), listing=Listing(keys.FILES, 1)))

    def add_site(self, site: Site) -> None:
        self._writes.append(Put(keys.site(site.file, site.digest), encode(site), expires_at=site.expires_at))
