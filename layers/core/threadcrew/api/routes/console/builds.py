from typing import Annotated, Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from pydantic import BaseModel, Field

from threadcrew.api.call import Call, current_call, require_owner
from threadcrew.api.fields import ID, Done, IdInPath, Limit, Next, NumberInPath, Time
from threadcrew.api.message_fields import File
from threadcrew.api.routes.console.build_fields import Contract, Feature, Finding, features, findings
from threadcrew.api.routes.console.fields import Cursor
from threadcrew.console import builds
from threadcrew.domain.builds import proofs
from threadcrew.domain.builds.contracts import Mode
from threadcrew.domain.builds.project import Version
from threadcrew.domain.files import file as files

_VERSION = "/builds/<project>/versions/<version>"

Kind = Literal["package", "source", "sums", "screenshot"]

router = APIGatewayHttpRouter()


class Build(BaseModel):
    project: str = Field(description="The id of the task that it has grown from.")
    version: int
    name: str
    task: str = Field(description="The task that built this version.")
    at: Time
    platform: str
    author: str = Field(description="Their id on the platform.")
    authors_name: str
    mode: Mode = Field(description="How the version was delivered. If publishing failed, this is `package`.")
    verified: bool = Field(description="Whether its host has seen each of its features work.")
    coverage: proofs.Coverage = Field(
        description="`content` if some features were checked only for content, and `partial` if some are unchecked."
    )


class Builds(BaseModel):
    builds: list[Build] = Field(description="A page may be short, even empty, and still have a next.")
    next: Next


class BuildFile(File):
    kind: Kind
    kept: bool = Field(description="False after a move to another stack.")


class Preview(BaseModel):
    url: str | None = Field(description="Anyone who has it can open it. Null once it has expired.")
    expires_at: Time


class WholeBuild(BaseModel):
    build: Build
    contract: Contract
    features: list[Feature]
    findings: list[Finding]
    rounds: int
    files: list[BuildFile]
    publication: str | None = Field(description="The URL at which the version is published.")
    unpublished: str | None = Field(description="Why publishing failed.")
    preview: Preview | None
    may_preview: bool = Field(description="Whether it is a site that has no open preview.")


@router.get("/builds", summary="The versions that were built for you, newest first. Owners: everyone's")
def list_builds(
    project: Annotated[str | None, Query(pattern=ID)] = None, cursor: Cursor = None, limit: Limit = 30
) -> Builds:
    call = current_call()
    page = builds.listed(call.store, call.account, project, cursor, limit)
    return Builds(builds=list(map(_listed, page.items)), next=page.next)


@router.get(_VERSION, summary="A version, with its contract, its checks and its files")
def show_build(project: IdInPath, version: NumberInPath) -> WholeBuild:
    call = current_call()
    return _whole(call, builds.visible(call.store, call.account, project, version))


@router.get(
    f"{_VERSION}/files/<file>",
    summary="Download a file of a version",
    responses={302: {"description": "To an address that lasts an hour, and takes ranges"}},
)
def download_build(project: IdInPath, version: NumberInPath, file: IdInPath) -> Response[str]:
    call = current_call()
    address = builds.download_address(call.deployment, builds.visible(call.store, call.account, project, version), file)
    return Response(302, "text/plain", "", {"location": address})


@router.post(f"{_VERSION}/preview", summary="Open a preview of a site, unless it has one that is still open")
def open_preview(project: IdInPath, version: NumberInPath) -> WholeBuild:
    call = current_call()
    return _whole(call, builds.renew_preview(call.deployment, call.account, project, version))


@router.delete(_VERSION, summary="Owners: delete a version, with its files and its preview. What is published stays")
def delete_build(project: IdInPath, version: NumberInPath) -> Done:
    call = require_owner()
    builds.delete(call.deployment, call.account, project, version)
    return Done()


def _listed(version: Version) -> Build:
    contract, coverage = version.contract, proofs.coverage(version.contract, version.built)
    return Build(
        project=contract.project,
        version=version.number,
        name=contract.name,
        task=version.task,
        at=version.at,
        platform=version.address.platform,
        author=version.author.id,
        authors_name=version.author.name,
        mode="package" if contract.mode == "publication" and not version.built.url else contract.mode,
        verified=coverage == "full",
        coverage=coverage,
    )


def _whole(call: Call, version: Version) -> WholeBuild:
    contract, built, delivered = version.contract, version.built, version.delivered
    kinds: dict[files.File | None, Kind] = {built.package: "package", built.source: "source", built.sums: "sums"}
    kept = {file for file in built.files if call.store.files.get(file.id)}
    is_open = call.deployment.clock() < delivered.expires_at and built.package in kept
    preview = Preview(url=delivered.url if is_open else None, expires_at=delivered.expires_at)
    return WholeBuild(
        build=_listed(version),
        contract=Contract.of(contract),
        features=features(contract, built),
        findings=findings(contract, contract.required, built.findings),
        rounds=built.round,
        files=[
            BuildFile(**File.of(file).model_dump(), kind=kinds.get(file, "screenshot"), kept=file in kept)
            for file in built.files
        ],
        publication=built.url or None,
        unpublished=built.unpublished or None,
        preview=preview if delivered.expires_at else None,
        may_preview=builds.is_a_site(version) and built.package in kept and not is_open,
    )
