"""Anthropic's Messages API."""

import json

from tests.fakes.models import KEY, THOUGHT, Refuse, uses_of
from tests.fakes.providers import claude
from tests.fakes.providers.conversation import Said, answer, retry_header, text_of, words_of
from tests.fakes.server import Response

_TOO_LONG = "prompt is too long: 210000 tokens > 200000 maximum"
_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error"}
_ERRORS |= {429: "rate_limit_error", 529: "overloaded_error"}


def respond(server, request):
    body = request.fields
    reply = _reply(server, request)
    if isinstance(reply, Refuse):
        error = {"type": _ERRORS.get(reply.status, "api_error"), "message": reply.message}
        return Response({"type": "error", "error": error}, reply.status, retry_header(reply))
    text, cut_off = words_of(reply)
    blocks = [{"type": "text", "text": text}] if text or not uses_of(reply) else []
    blocks += [{"type": "tool_use", "id": id_, "name": use.tool, "input": use.arguments} for id_, use in uses_of(reply)]
    stop, usage = "tool_use" if uses_of(reply) else "max_tokens" if cut_off else "end_turn", {"input_tokens": 100}
    if claude.is_current(body["model"]):
        read, breakpoints = _as_read(body)
        names = "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
        usage = dict(zip(names, server.cache.bill(read, breakpoints), strict=True))
        thinking = {"type": "thinking", "thinking": THOUGHT, "signature": claude.signature(read)}
        blocks = [thinking, *blocks] if uses_of(reply) else blocks
    usage |= {"output_tokens": 20}
    message = {"id": "m1", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    if not body.get("stream"):
        return Response({**message, "content": blocks, "stop_reason": stop})
    events = [
        {"type": "message_start", "message": {**message, "content": []}},
        *(event | {"index": index} for index, block in enumerate(blocks) for event in _events(block)),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events[: server.events])
    return Response(stream.encode(), headers={"Content-Type": "text/event-stream"})


def _reply(server, request):
    body = request.fields
    given = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
    if given != KEY:
        return Refuse(401, f"invalid x-api-key: {given}")
    if "anthropic-version" not in request.headers or "max_tokens" not in body:
        return server.refuse(Refuse(400, "anthropic-version and max_tokens are required"))
    if fault := _fault(body):
        return server.refuse(Refuse(400, fault))
    turns = [
        Said(
            message["role"],
            blocks := message["content"],
            [(block["id"], block["name"]) for block in blocks if block["type"] == "tool_use"],
            [(block["tool_use_id"], text_of(block["content"])) for block in blocks if block["type"] == "tool_result"],
        )
        for message in body["messages"]
    ]
    tools = [tool["name"] for tool in body.get("tools", [])]
    if any(turn.calls for turn in turns) and not tools:
        return server.refuse(Refuse(400, "tools are required once one has been used"))
    return answer(server, request, text_of(body["system"]), turns, tools, _TOO_LONG)


def _fault(body):
    read, breakpoints = _as_read(body)
    if len(breakpoints) > claude.MOST_BREAKPOINTS:
        return "A maximum of 4 blocks with cache_control may be provided."
    if not claude.is_current(body["model"]):
        return None
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        return "tool_choice: type any and tool are not supported for this model."
    drops = body.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block"
    signed = ((at, block["signature"]) for at, block in enumerate(read) if block.get("type") == "thinking")
    return None if drops or all(given == claude.signature(read[:at]) for at, given in signed) else claude.UNBOUND


def _as_read(body):
    system = [{"type": "text", "text": body["system"]}] if isinstance(body["system"], str) else body["system"]
    blocks = [*body.get("tools", []), *system, *(block for each in body["messages"] for block in each["content"])]
    breakpoints = [at for at, block in enumerate(blocks, 1) if "cache_control" in block]
    read = [{name: value for name, value in block.items() if name != "cache_control"} for block in blocks]
    return read, breakpoints + [len(blocks)] * ("cache_control" in body)


def _events(block):
    empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block.get("text")}
    if "thinking" in block:
        empty, delta = block | {"signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
    if "input" in block:
        empty, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        {"type": "content_block_start", "content_block": empty},
        {"type": "content_block_delta", "delta": delta},
        {"type": "content_block_stop"},
    ]
