"""Turns a SAM application into the CloudFormation that ministack can run, as `sam deploy` would for AWS."""

import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import boto3
import yaml
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import intrinsics_multi_constructor

from threadcrew_infra.emulated.emulators import REGION, ROOT_KEY, Emulators

Template = dict[str, Any]

SOCKET_PATH = "/hosts/v1/socket"
TRANSFERS_PATH = "/hosts/v1/transfers"
_LEFT_OUT = ("AWS::Logs::QueryDefinition",)  # ministack lacks it, and nothing depends on it


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """A loader for the template. SAM's own is written in Python, and ten times slower."""


_Loader.add_multi_constructor("!", intrinsics_multi_constructor)


def read(application: Path) -> Template:
    template: Template = yaml.load((application / "template.yaml").read_bytes(), _Loader)
    return template


def translate(application: Path, upload: Callable[[bytes], str]) -> Template:
    """Translates the template. `upload` stores an artifact and returns its S3 URI.

    The layers are empty: this very environment has their code and their requirements, with bytecode.
    """
    template = json.loads(json.dumps(read(application)))
    for resource in template["Resources"].values():
        properties = resource.get("Properties", {})
        if "CodeUri" in properties:
            properties["CodeUri"] = upload(_zipped(_files(application / properties["CodeUri"])))
        if "ContentUri" in properties:
            properties["ContentUri"] = upload(_zipped({"python/": b""}))
        if "DefinitionUri" in properties:
            properties["DefinitionUri"] = upload((application / properties["DefinitionUri"]).read_bytes())
    session = boto3.Session(*ROOT_KEY, region_name=REGION)
    translated: Template = Translator({}, Parser(), boto_session=session).translate(template, {})
    return _with_route_resources(translated)


def point_at(emulators: Emulators, template: Template) -> None:
    """Replaces the addresses that the template builds from AWS's domain names, and leaves out what ministack lacks."""
    apis = ("${SocketApi}", "v1"), ("${HttpApi}", "$default"), ("${PreviewApi}", "$default")
    sockets, api, previews = ({"Fn::Sub": emulators.api_url(*api)} for api in apis)
    local = {
        "AWS_ENDPOINT_URL_APIGATEWAYMANAGEMENTAPI": sockets,
        "SOCKET_URL": SOCKET_PATH,
        "BUCKET_URL": TRANSFERS_PATH,
    }
    for name, value in {"Url": api, "PreviewUrl": previews, "SocketControlUrl": sockets}.items():
        template.get("Outputs", {}).get(name, {})["Value"] = value
    template["Resources"] = {
        name: each for name, each in template["Resources"].items() if each["Type"] not in _LEFT_OUT
    }
    for resource in template["Resources"].values():
        variables = resource.get("Properties", {}).get("Environment", {}).get("Variables", {})
        variables |= {name: value for name, value in local.items() if name in variables}


def routes(template: Template, api: str = "HttpApi") -> list[str]:
    return [
        resource["Properties"]["RouteKey"]
        for resource in template["Resources"].values()
        if resource["Type"] == "AWS::ApiGatewayV2::Route" and resource["Properties"]["ApiId"] == {"Ref": api}
    ]


def _files(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _zipped(files: dict[str, bytes]) -> bytes:
    """Zips files reproducibly, so that an unchanged application is not deployed again."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in sorted(files.items()):
            zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _with_route_resources(template: Template) -> Template:
    """Adds a route and an integration for each operation of an HTTP API, since ministack ignores its OpenAPI body."""
    resources = template["Resources"]
    for api_id, api in list(resources.items()):
        if api["Type"] != "AWS::ApiGatewayV2::Api" or "Body" not in api["Properties"]:
            continue
        paths = api["Properties"].pop("Body")["paths"]
        api["Properties"] |= {"Name": api_id, "ProtocolType": "HTTP"}
        for path, operations in paths.items():
            for method, operation in operations.items():
                route = f"{'ANY' if 'any' in method else method.upper()} {path}"
                name = api_id + re.sub(r"\W", "", route.title())
                resources[f"{name}Integration"] = {
                    "Type": "AWS::ApiGatewayV2::Integration",
                    "Properties": {
                        "ApiId": {"Ref": api_id},
                        "IntegrationType": "AWS_PROXY",
                        "IntegrationUri": operation["x-amazon-apigateway-integration"]["uri"],
                        "PayloadFormatVersion": "2.0",
                    },
                }
                resources[f"{name}Route"] = {
                    "Type": "AWS::ApiGatewayV2::Route",
                    "Properties": {
                        "ApiId": {"Ref": api_id},
                        "RouteKey": route,
                        "Target": {"Fn::Sub": f"integrations/${{{name}Integration}}"},
                    },
                }
    return template
