"""The OpenAPI document, which Powertools derives from the routes."""

import json
from collections.abc import Collection
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

from threadcrew.accounts.cookies import HEADER
from threadcrew.api.fields import Error

_SCHEMAS = "#/components/schemas/"
_SIGN_INS = {
    "token": {"type": "http", "scheme": "bearer"},
    "browser": {
        "type": "apiKey",
        "in": "cookie",
        "name": "__Host-threadcrew",
        "description": f"Any method but GET also needs the header `{HEADER}`.",
    },
}


def openapi_document(app: APIGatewayHttpResolver, public_routes: Collection[tuple[str, str]]) -> dict[str, Any]:
    """Builds the OpenAPI document, with our error schema in place of Powertools' own."""
    document: dict[str, Any] = json.loads(app.get_openapi_json_schema(title="Threadcrew", version="1"))
    schemas, error = document["components"]["schemas"], Error.model_json_schema(ref_template=_SCHEMAS + "{model}")
    for name in ("HTTPValidationError", "ValidationError", "ResponseValidationError"):
        schemas.pop(name, None)
    schemas |= error.pop("$defs") | {"Error": error}
    failure = {"description": "An error", "content": {"application/json": {"schema": {"$ref": f"{_SCHEMAS}Error"}}}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = failure
            if (method.upper(), path) in public_routes:
                operation["security"] = []
    document["components"]["securitySchemes"] = _SIGN_INS
    return document | {"security": [{name: []} for name in _SIGN_INS]}
