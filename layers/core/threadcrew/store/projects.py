from collections.abc import Iterator

from threadcrew.domain.builds.project import Project, Site, Version
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader


class Projects(Reader):
    def get(self, project: str) -> Project | None:
        """A project. If retention has deleted its record, it is rebuilt from its last version."""
        if known := self._get(keys.project(project), Project):
            return known
        last = next(self.versions(project), None)
        return Project(project, last.author, "", "", delivered=last.number) if last else None

    def versions(self, project: str) -> Iterator[Version]:
        """A project's versions, newest first."""
        return self._query(keys.version(project), Version, newest_first=True, page=5)

    def version(self, project: str, number: int) -> Version | None:
        return self._get(keys.version(project, number), Version)

    def all_versions(self, until: float) -> Iterator[Version]:
        """The versions of all projects, newest first. The index may lag."""
        return self._listed(keys.VERSIONS, Version, lambda version: version.at, 0, until)

    def files_delivered_to(self, room_key: str) -> set[str]:
        """The ids of the files of every version that was delivered to a room."""
        versions = (each for each in self.all_versions(END_OF_TIME) if each.address.room_key == room_key)
        return {file.id for version in versions for file in version.built.files}

    def site(self, file: str, digest: str, now: float) -> Site | None:
        site = self._get(keys.site(file, digest), Site)
        return site if site and now < site.expires_at else None
