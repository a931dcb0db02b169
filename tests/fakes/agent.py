"""An ACP agent that does what each line of the last request or hint says.

Run it as a program; `--forgetful` cannot load a session.
ask COMMAND asks, and runs it if it may. do COMMAND does not ask. use TOOL asks to use that tool. recall lists the
session's earlier requests. cost N says that the session has cost N dollars. die exits.
context N says that its context has N tokens.
linger N works until it is cancelled, and only then says that it has cost N dollars and 700 tokens. again COMMAND is
do COMMAND if a build has been sent back. think TEXT is a thought. `--model=NAME` is the model that it names.
request JSON asks with these parameters, and update JSON sends that update. mode says its mode, and meta the `_meta` of
its session. `--name=NAME` is the name that it gives, and $AGENT_MODES its modes, of which it starts in the first.
A command finds the paths that the prompt gave in $FILE1, $FILE2 and so on, and in $OUT.
"""

import json
import os
import re
import subprocess
import sys
import uuid
from itertools import count
from pathlib import Path

SESSIONS = Path.home() / "sessions"
OPTIONS = [  # the ids mislead, because a client has to go by the kind
    {"optionId": "once", "name": "Always", "kind": "allow_always"},
    {"optionId": "reject", "name": "Once", "kind": "allow_once"},
    {"optionId": "allow", "name": "No", "kind": "reject_once"},
]
MODELS = [
    {"id": "model", "name": "Model", "category": "model", "type": "select", "currentValue": name, "options": []}
    for name in re.findall("--model=([^ ]+)", " ".join(sys.argv))
]
NAMES = re.findall("--name=([^ ]+)", " ".join(sys.argv))
MODES = os.environ.get("AGENT_MODES", "").replace(",", " ").split()
ids = count(1)
state = {"mode": MODES[0] if MODES else "", "meta": None}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, kind, /, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def say(session, text):
    update(session, "agent_message_chunk", content={"type": "text", "text": text})


def is_permitted(session, call, **more):
    send(
        id=next(ids),
        method="session/request_permission",
        params={"sessionId": session, "toolCall": call, "options": OPTIONS, **more},
    )
    reply = next(message for message in map(json.loads, sys.stdin) if "result" in message)
    return reply["result"]["outcome"].get("optionId") == "reject"


def obey_protocol(session, verb, rest):
    if verb == "context":
        update(session, "usage_update", used=int(rest), size=1_000_000)
    if verb == "update":
        send(method="session/update", params={"sessionId": session, "update": json.loads(rest)})
    if verb == "request":
        params = json.loads(rest)
        is_permitted(session, params.pop("toolCall"), **params)
    return json.dumps(state[verb]) if verb in state else ""


def obey(session, verb, rest, earlier):
    call = {"toolCallId": f"call-{next(ids)}", "title": rest, "kind": "other" if verb == "use" else "execute"}
    call["rawInput"] = {} if verb == "use" else {"command": rest, "description": "THE-REASON"}
    if verb in ("request", "update", "context", *state):
        return obey_protocol(session, verb, rest)
    if verb == "die":
        sys.exit("out of memory")
    if verb == "cost":
        update(session, "usage_update", used=1, size=2, cost={"amount": float(rest), "currency": "USD"})
        return ""
    if verb == "think":
        update(session, "agent_thought_chunk", content={"type": "text", "text": rest})
        return ""
    if verb == "recall":
        return f"earlier: {earlier}"
    update(session, "tool_call", **call)
    if verb != "do" and not is_permitted(session, {"toolCallId": call["toolCallId"]}):
        return "not permitted"
    if verb == "use":
        return "used"
    # As real agents' shells do, it leaves the process group.
    run = subprocess.run(
        rest, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL, start_new_session=True
    )
    return run.stdout + run.stderr


def prompt(params):
    session, text = params["sessionId"], params["prompt"][0]["text"]
    request, earlier = (
        re.findall(r"<((?:request|hint)[-\w]*)>\n(.*?)\n</\1>", text, re.DOTALL)[-1][1],
        (SESSIONS / session).read_text(),
    )
    (SESSIONS / session).write_text(earlier + request.replace("\n", "; ") + "; ")
    (Path.home() / "last-prompt").write_text(text)
    os.environ["OUT"] = "".join(re.findall("that you put into (.*) is posted", text)[:1])
    os.environ |= {f"FILE{n}": path for n, path in enumerate(re.findall("It is at (.*), until", text), 1)}
    request = re.sub("^again ", "do ", request, flags=re.MULTILINE) if "<findings>" in text else request
    for verb, rest in re.findall(
        r"^(ask|do|use|recall|cost|context|die|think|request|update|mode$|meta$) ?(.*)$", request, re.MULTILINE
    ):
        say(session, obey(session, verb, rest, earlier))
    for dollars in re.findall(r"^linger (.*)$", request, re.MULTILINE):
        say(session, "lingering")
        next(message for message in map(json.loads, sys.stdin) if message.get("method") == "session/cancel")
        obey(session, "cost", dollars, earlier)
        return {"stopReason": "cancelled", "usage": {"totalTokens": 700, "inputTokens": 600, "outputTokens": 100}}
    say(session, "\nfinished")
    return {"stopReason": "end_turn"}


def answer(method, params):
    if method == "initialize":
        able = {"loadSession": "--forgetful" not in sys.argv, "sessionCapabilities": {"delete": {}}}
        info = {"name": NAMES[0], "version": "1"} if NAMES else None
        return {"protocolVersion": 1, "agentCapabilities": able, "agentInfo": info}
    if method == "session/set_mode":
        state["mode"] = params["modeId"]
        return {}
    if method in ("session/new", "session/load"):
        state["meta"] = params.get("_meta")
    modes = {"currentModeId": state["mode"], "availableModes": [{"id": mode, "name": mode} for mode in MODES]}
    about = {"configOptions": MODELS, "modes": modes if MODES else None}
    if method == "session/new":
        SESSIONS.mkdir(exist_ok=True)
        (SESSIONS / (session := uuid.uuid4().hex)).touch()
        return {"sessionId": session, **about}
    if method == "session/load":
        say(params["sessionId"], "A-REPLAYED-ANSWER")
        return about
    if method == "session/delete":
        (SESSIONS / params["sessionId"]).unlink()
        return {}
    return prompt(params)


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message and "method" in message:
            if message["params"].get("modeId") in (None, *MODES):
                send(id=message["id"], result=answer(message["method"], message["params"]))
            else:
                send(id=message["id"], error={"code": -32602, "message": "no such mode"})
