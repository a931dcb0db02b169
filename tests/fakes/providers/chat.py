"""OpenAI's Chat Completions, as OpenAI and the servers that copy it speak it."""

import json
import time
from itertools import chain, islice

from tests.fakes.models import KEY, SIGNATURE, THOUGHT, Refuse, Slowly, uses_of
from tests.fakes.providers.conversation import Said, answer, retry_header, words_of
from tests.fakes.server import Response

_USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
_TOO_LONG = "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"  # llama.cpp


def respond(server, request):
    body = request.fields
    schema = body.get("response_format", {}).get("json_schema")
    reply = wrong_key(request) or _reply(server, request, schema)
    if isinstance(reply, Refuse):
        return error(reply)
    text, cut_off = words_of(reply)
    message = {"role": "assistant", "content": text}
    if calls := [
        {"id": id_, "type": "function", "function": {"name": use.tool, "arguments": json.dumps(use.arguments)}}
        for id_, use in uses_of(reply)
    ]:
        called = {"content": text or None, "tool_calls": calls}
        called = _reasoned(called) if body["model"].startswith("qwen3") else called
        message |= {"content": calls[0]["function"]["arguments"]} if schema else called
    finish = "length" if cut_off else "stop"
    if body.get("stream"):
        return streamed(message, finish, server.events, reply if isinstance(reply, Slowly) else None)
    identity = {"id": "c1", "object": "chat.completion", "created": 1, "model": body["model"]}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return Response({**identity, "choices": [choice], "usage": _USAGE})


def wrong_key(request):
    given = request.headers.get("authorization")
    return None if given == f"Bearer {KEY}" else Refuse(401, f"Incorrect API key provided: {given}")


def error(refusal):
    return Response({"error": {"message": refusal.message, "type": "error"}}, refusal.status, retry_header(refusal))


def streamed(message, finish, events=None, slowly=None):
    text = message["content"] or ""
    calls = [call | {"index": n} for n, call in enumerate(message.get("tool_calls", []))]
    pieces = slowly.text(time.sleep) if slowly else (text[at : at + 50_000] for at in range(0, len(text), 50_000))
    deltas = chain(
        [{"role": "assistant"} | {name: message[name] for name in message.keys() & {"reasoning_content"}}],
        ({"content": piece} for piece in pieces),
        ({"tool_calls": [call]} for call in calls),
    )
    choices = chain(({"delta": delta} for delta in deltas), [{"delta": {}, "finish_reason": finish}])
    chunks = chain(({"choices": [{"index": 0, **choice}]} for choice in choices), [{"choices": [], "usage": _USAGE}])
    identity = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    lines = islice(chain((json.dumps(identity | chunk) for chunk in chunks), ["[DONE]"]), events)
    return Response((f"data: {line}\n\n".encode() for line in lines), headers={"Content-Type": "text/event-stream"})


def _reply(server, request, schema):
    body = request.fields
    if body["model"].startswith(("gpt-5.6", "gpt-6")) and "tools" in body and body.get("reasoning_effort") != "none":
        return server.refuse(Refuse(400, "Function tools cannot be used with reasoning here. Use /v1/responses."))
    system, *messages = body["messages"]
    if system["role"] != "system":
        return server.refuse(Refuse(400, "a system message comes first"))
    turns = []
    for message in messages:
        if message["role"] != "tool":
            calls = [(call["id"], call["function"]["name"]) for call in message.get("tool_calls", [])]
            turns.append(Said(message["role"], message["content"], calls))
            continue
        turns += [] if turns[-1].outputs else [Said("user")]
        turns[-1].outputs.append((message["tool_call_id"], message["content"]))
    tools = [schema["name"]] if schema else [tool["function"]["name"] for tool in body.get("tools", [])]
    return answer(server, request, system["content"], turns, tools, _TOO_LONG)


def _reasoned(message):
    """In DeepSeek's way and in Gemini's."""
    first, *rest = message["tool_calls"]
    signed = first | {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
    return message | {"reasoning_content": THOUGHT, "tool_calls": [signed, *rest]}
