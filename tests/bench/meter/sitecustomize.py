"""Logs each AWS call of a function to a file in its home directory. Python loads this module from `PYTHONPATH`."""

import json
import os
from pathlib import Path


def note_request(params, context, **_):
    context["metered"] = params["body"]


def note_call(model, http_response, context, **_):
    service = model.service_model.service_name
    request = json.loads(context["metered"]) if service == "dynamodb" else None
    is_stream = model.has_streaming_output or model.has_event_stream_output
    reply_bytes = 0 if is_stream else len(http_response.content)  # reading a stream would use it up
    call = {"service": service, "operation": model.name, "request": request, "reply_bytes": reply_bytes}
    with (Path.home() / "calls.jsonl").open("a") as calls:
        calls.write(json.dumps(call) + "\n")


if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
    from botocore.handlers import BUILTIN_HANDLERS

    BUILTIN_HANDLERS += [("before-call", note_request), ("after-call", note_call)]
