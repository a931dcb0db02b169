"""Bedrock's Converse API."""

import json
import re
import struct
import zlib

from tests.fakes.models import THOUGHT, Refuse, uses_of
from tests.fakes.providers import claude
from tests.fakes.providers.conversation import Said, answer, retry_header, text_of, words_of
from tests.fakes.server import Response

QUOTA = 50_000
"""Tokens a minute. A request reserves its `maxTokens`, or without them the model's maximum."""

_TOO_LONG = "Input is too long for requested model."
_ERRORS = {400: "Validation", 401: "UnrecognizedClient", 403: "AccessDenied", 404: "ResourceNotFound"}
_ERRORS |= {409: "Conflict", 429: "Throttling", 503: "ServiceUnavailable"}


def respond(server, request):
    reply = _reply(server, request)
    if isinstance(reply, Refuse):
        kind = {"x-amzn-ErrorType": _ERRORS.get(reply.status, "InternalServer") + "Exception"}
        return Response({"message": reply.message}, reply.status, kind | retry_header(reply))
    text, cut_off = words_of(reply)
    blocks = [{"text": text}] if text or not uses_of(reply) else []
    blocks += [{"toolUse": {"toolUseId": id_, "name": use.tool, "input": use.arguments}} for id_, use in uses_of(reply)]
    stop, usage = "tool_use" if uses_of(reply) else "max_tokens" if cut_off else "end_turn", {"inputTokens": 100}
    if claude.is_current(request.path):
        read, breakpoints = _as_read(request.fields)
        names = "inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"
        usage = dict(zip(names, server.cache.bill(read, breakpoints), strict=True))
        thinking = {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": claude.signature(read)}}}
        blocks = [thinking, *blocks] if uses_of(reply) else blocks
    usage |= {"outputTokens": 20, "totalTokens": sum(usage.values()) + 20}
    metadata = {"usage": usage, "metrics": {"latencyMs": 1}}
    if not request.path.endswith("-stream"):
        return Response(
            {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": stop, **metadata}
        )
    events = [
        ("messageStart", {"role": "assistant"}),
        *((kind, what | {"contentBlockIndex": n}) for n, block in enumerate(blocks) for kind, what in _events(block)),
        ("messageStop", {"stopReason": stop}),
        ("metadata", metadata),
    ]
    stream = b"".join(bedrock_event(*event) for event in events[: server.events])
    return Response(stream, headers={"Content-Type": "application/vnd.amazon.eventstream"})


def bedrock_event(kind, payload):
    """In AWS's binary framing."""
    named = {":message-type": "event", ":event-type": kind}
    head = b"".join(bytes([len(k)]) + k.encode() + struct.pack(">BH", 7, len(v)) + v.encode() for k, v in named.items())
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
    whole = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return whole + struct.pack(">I", zlib.crc32(whole))


def _reply(server, request):
    body = request.fields
    if not re.match(r"AWS4-HMAC-SHA256 .*/bedrock/aws4_request", request.headers.get("authorization", "")):
        return Refuse(403, "the request is not signed for Bedrock")
    if body.get("inferenceConfig", {}).get("maxTokens", 128_000) > QUOTA:
        return server.refuse(Refuse(429, "Too many tokens, please wait before trying again."))
    turns = [
        Said(
            message["role"],
            blocks := message["content"],
            [(use["toolUseId"], use["name"]) for block in blocks if (use := block.get("toolUse"))],
            [(given["toolUseId"], text_of(given["content"])) for block in blocks if (given := block.get("toolResult"))],
        )
        for message in body["messages"]
    ]
    tools = [tool["toolSpec"]["name"] for tool in body.get("toolConfig", {}).get("tools", []) if "toolSpec" in tool]
    if fault := _fault(request, turns, tools):
        return server.refuse(Refuse(400, fault))
    return answer(server, request, text_of(body["system"]), turns, tools, _TOO_LONG)


def _fault(request, turns, tools):
    read, breakpoints = _as_read(request.fields)
    if any(turn.calls for turn in turns) and not tools:
        return "The toolConfig field must be defined when using toolUse and toolResult content blocks."
    if len(breakpoints) > (claude.MOST_BREAKPOINTS if re.search("claude|nova", request.path) else 0):
        return "The request has more cache points than this model takes."
    signed = ((at, block["reasoningContent"]) for at, block in enumerate(read) if "reasoningContent" in block)
    is_bound = all(given["reasoningText"]["signature"] == claude.signature(read[:at]) for at, given in signed)
    return None if is_bound else f"The model returned the following errors: {claude.UNBOUND}"


def _as_read(body):
    tools, read, breakpoints = body.get("toolConfig", {}).get("tools", []), [], []
    for block in (*tools, *body["system"], *(block for each in body["messages"] for block in each["content"])):
        breakpoints.append(len(read)) if "cachePoint" in block else read.append(block)
    return read, breakpoints


def _events(block):
    deltas = [block]
    if use := dict(block.get("toolUse", {})):
        deltas = [{"toolUse": {"input": json.dumps(use.pop("input"))}}]
    if thinking := block.get("reasoningContent"):
        deltas = [{"reasoningContent": {name: value}} for name, value in thinking["reasoningText"].items()]
    start = [("contentBlockStart", {"start": {"toolUse": use}})] if use else []
    return [*start, *(("contentBlockDelta", {"delta": delta}) for delta in deltas), ("contentBlockStop", {})]
