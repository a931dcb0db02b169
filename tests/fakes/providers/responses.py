"""OpenAI's Responses API, for a client that stores nothing there."""

import json
from itertools import pairwise

from tests.fakes.models import SIGNATURE, Refuse, uses_of
from tests.fakes.providers.chat import error, wrong_key
from tests.fakes.providers.conversation import Said, answer, text_of, words_of
from tests.fakes.server import Response

_TOO_LONG = "Your input exceeds the context window of this model. Please adjust your input and try again."
_ENCRYPTED = "reasoning.encrypted_content"


def respond(server, request):
    body = request.fields
    schema = body.get("text", {}).get("format", {}).get("name")
    reply = wrong_key(request) or _reply(server, request, schema)
    if isinstance(reply, Refuse):
        return error(reply)
    text, cut_off = words_of(reply)
    uses, serial = uses_of(reply), len(server.requests)
    if schema and uses:
        text, uses = json.dumps(uses[0][1].arguments), []
    items = [_reasoning(body, serial)] if uses and _reasons(body) else []
    if text or not uses:
        words = [{"type": "output_text", "text": text, "annotations": []}]
        items += [
            {"type": "message", "id": f"msg_{serial}", "role": "assistant", "status": "completed", "content": words}
        ]
    items += [
        {"type": "function_call", "id": f"fc_{serial}{id_}", "call_id": id_, "name": use.tool}
        | {"arguments": json.dumps(use.arguments), "status": "completed"}
        for id_, use in uses
    ]
    begun = {"id": f"resp_{serial}", "object": "response", "created_at": 1, "model": body["model"], "output": []}
    begun |= {"status": "in_progress", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    ended = begun | {"status": "incomplete" if cut_off else "completed", "output": items, "usage": usage}
    ended |= {"incomplete_details": {"reason": "max_output_tokens"}} if cut_off else {}
    if not body.get("stream"):
        return Response(ended)
    events = [
        {"type": "response.created", "response": begun},
        *(event | {"output_index": index} for index, item in enumerate(items) for event in _events(item)),
        {"type": f"response.{ended['status']}", "response": ended},
    ]
    lines = (f"event: {e['type']}\ndata: {json.dumps(e | {'sequence_number': n})}\n\n" for n, e in enumerate(events))
    return Response("".join(list(lines)[: server.events]).encode(), headers={"Content-Type": "text/event-stream"})


def _reasons(body):
    return body["model"].startswith(("gpt-5", "gpt-6", "gpt-9"))


def _reasoning(body, serial):
    """Nobody has asked for a summary, so none of the reasoning shows."""
    item = {"type": "reasoning", "id": f"rs_{serial}", "summary": []}
    return item | ({"encrypted_content": SIGNATURE} if _ENCRYPTED in body.get("include", []) else {})


def _events(item):
    about, empty, deltas = {"item_id": item["id"]}, {}, []
    if item["type"] == "message":
        empty, delta = {"content": []}, {"delta": item["content"][0]["text"], "content_index": 0, "logprobs": []}
        deltas = [about | {"type": "response.output_text.delta"} | delta]
    elif item["type"] == "function_call":
        empty = {"arguments": ""}
        deltas = [about | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}]
    else:
        empty = {"encrypted_content": None}
    added = {"type": "response.output_item.added", "item": item | empty}
    return [added, *deltas, {"type": "response.output_item.done", "item": item}]


def _reply(server, request, schema):
    body = request.fields
    if refusal := _refusal(body):
        return server.refuse(refusal)
    system, *items = body["input"]
    turns = []
    for item in (item for item in items if item.get("type") != "reasoning"):
        kind = item.get("type", "message")
        role = {"function_call": "assistant", "function_call_output": "user"}.get(kind) or item["role"]
        if kind == "message" or turns[-1].role != role:
            turns.append(Said(role, item.get("content", "")))
        if kind == "function_call":
            turns[-1].calls.append((item["call_id"], item["name"]))
        elif kind == "function_call_output":
            turns[-1].outputs.append((item["call_id"], text_of(item["output"])))
    tools = [schema] if schema else [tool["name"] for tool in body.get("tools", [])]
    return answer(server, request, text_of(system["content"]), turns, tools, _TOO_LONG)


def _refusal(body):
    if body.get("store") is not False:
        return Refuse(400, "This organisation keeps no data: store must be false.")
    if body["model"].startswith("gpt-4") and (_ENCRYPTED in body.get("include", []) or "reasoning" in body):
        return Refuse(400, "Encrypted content is not supported with this model.")
    for before, item in pairwise(body["input"]):
        if item.get("type") == "reasoning" and item.get("encrypted_content") != SIGNATURE:
            return Refuse(404, f"Item with id '{item['id']}' not found. Items are not persisted when store is false.")
        if item.get("id") and item["type"] != "reasoning" and not before.get("id") and _reasons(body):
            return Refuse(400, f"Item '{item['id']}' was provided without its required 'reasoning' item: 'rs_0'.")
    return None
