"""The last step of a build: its address is fetched before anyone is told of it."""

import zipfile

from threadcrew.agents.job import Job
from threadcrew.bounded_http import bounded
from threadcrew.deployment import Deployment
from threadcrew.domain.builds.contracts import LARGEST_SITE_FILE, Delivered
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.files.file import File
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.attempt_results import Result
from threadcrew.features.builds import sites
from threadcrew.files import storage

_FETCHED_WITHIN_S = 30


async def hand_over(job: Job) -> Result:
    """Open and fetch the preview, if there is one. A publication was fetched by its host, as only that may reach it."""
    deployment, contract, built = job.deployment, contract_of(job.task), job.task.built
    assert contract
    assert built
    if any(deployment.store.files.get(file.id) is None for file in built.files):
        return Result(error=phrase("reason.build_expired"), final=True)
    if contract.mode != "preview" or built.package is None:
        return Result(decision=Delivered(built.url))
    delivered = sites.open_site(deployment, built.package)
    try:
        status, page = await job.fetch(delivered.url)
    except OSError as error:
        return Result(error=phrase("reason.preview_closed", detail=str(error)))
    if status != 200 or page != _front_page(deployment, built.package):
        return Result(error=phrase("reason.preview_closed", detail=f"HTTP {status}"))
    return Result(decision=delivered)


async def fetch(url: str) -> tuple[int, bytes]:
    import httpx2  # imported late, to keep cold starts short

    limit = bounded(httpx2, LARGEST_SITE_FILE)
    try:
        async with httpx2.AsyncClient(timeout=_FETCHED_WITHIN_S, trust_env=False, **limit) as client:
            response = await client.get(url)
    except httpx2.HTTPError as error:
        raise OSError(type(error).__name__) from None  # the message could hold the secret address
    return response.status_code, response.content


def _front_page(deployment: Deployment, package: File) -> bytes:
    with storage.checked_copy(deployment.blobs, package) as content, zipfile.ZipFile(content) as archive:
        return archive.open("index.html").read(LARGEST_SITE_FILE)
