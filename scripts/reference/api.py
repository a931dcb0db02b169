"""Every route and schema of the API, from its OpenAPI document."""

from itertools import groupby

from scripts.reference.markdown import Schema, alternatives, default_of, paragraphs, table, type_of
from threadcrew.api.app import description

_PREFIX = "/api/v1"


def parts() -> dict[str, str]:
    document = description()
    paths = sorted((path.removeprefix(_PREFIX).split("/"), each) for path, each in document["paths"].items())
    index, routes = [], []
    for group, members in groupby(paths, lambda path: path[0][1]):
        index.append(f"[/{group}](#routes-under-{group})")
        routes.append(f"## Routes under /{group}")
        routes += (_route("/".join(path), *route) for path, methods in members for route in sorted(methods.items()))
    schemas = sorted(document["components"]["schemas"].items())
    return {
        "index": ", ".join(index),
        "routes": paragraphs(*routes),
        "schemas": paragraphs(*(_schema(name, schema) for name, schema in schemas)),
    }


def _route(path: str, method: str, operation: Schema) -> str:
    parameters = (
        (f"`{each['name']}`", each["in"], *_cells(each["schema"], is_required=each["required"]))
        for each in operation.get("parameters", ())
    )
    bodies = [f"- Body: {_content(operation['requestBody'])}"] if "requestBody" in operation else []
    for status, response in sorted(operation["responses"].items()):
        if status != "default":
            bodies.append(f"- Response {status}: {_content(response)}")
    return paragraphs(
        f"### {method.upper()} {path}",
        f"{operation['summary']}." + " This route needs no sign-in." * (operation.get("security") == []),
        operation.get("description"),
        table(("Parameter", "In", "Type", "Default", "Meaning"), parameters),
        "\n".join(bodies),
    )


def _content(body: Schema) -> str:
    schema = body.get("content", {}).get("application/json", {}).get("schema")
    return type_of(schema) if schema else body["description"]


def _schema(name: str, schema: Schema) -> str:
    fields = (
        (f"`{field}`", *_cells(each, is_required=field in schema.get("required", ())))
        for field, each in schema.get("properties", {}).items()
    )
    body = table(("Field", "Type", "Default", "Meaning"), fields) or f"Type: {type_of(schema)}."
    return paragraphs(f"### {name}", schema.get("description"), body)


def _cells(schema: Schema, *, is_required: bool) -> tuple[str, str, str]:
    descriptions = dict.fromkeys(each.get("description", "") for each in (*alternatives(schema), schema))
    return type_of(schema), default_of(schema, is_required=is_required), " ".join(descriptions)
