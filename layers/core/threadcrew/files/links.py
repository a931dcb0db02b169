"""Download links. A URL that S3 signs expires with the function's credentials, so ours redirect to a fresh one."""

from threadcrew.deployment import Deployment
from threadcrew.domain.people.codes import digest

TIME_TO_BEGIN_S = 300


def address_behind(deployment: Deployment, token: str) -> str | None:
    link = deployment.store.files.link(digest(token), deployment.clock())
    file = deployment.store.files.get(link.file) if link else None
    return deployment.blobs.address(file.id, file.name, TIME_TO_BEGIN_S) if file else None
