"""A model for real agents, which send tools and many turns."""

import base64
import json
import re
from itertools import takewhile

from tests.fakes.chat import Sent
from tests.fakes.providers.chat import streamed
from tests.fakes.providers.ollama import ModelServer
from tests.fakes.server import Response

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PHOTO = Sent("photo.png", base64.b64decode(PIXEL), "image/png")
PAPER = Sent("paper.pdf", b"%PDF-1.4\n%%EOF\n", "application/pdf")


class AgentsModel(ModelServer):
    """Obeys "run COMMAND", "write FILE", "read", "open NAME", "history COUNT" and "call TOOL JSON".

    Otherwise it lists the requests.
    """

    def __init__(self):
        super().__init__()
        self.requests = []
        self.refuses = ()
        """The fields and types of content that it answers 400 to."""
        self.is_stuck = False
        """It makes its first call again and again."""

    def respond(self, request):
        self.requests.append(request)
        messages = request.fields["messages"]
        parts = [part["type"] for each in messages if isinstance(each["content"], list) for part in each["content"]]
        if {*parts, *request.fields} & set(self.refuses):
            return Response({"error": {"message": "not supported"}}, 400)
        users = "".join(_text(message) for message in messages if message["role"] == "user")
        requests = re.findall(r"<request>\n([^<]*)\n</request>", users) or [""]
        turn = list(takewhile(lambda message: "</request>" not in _text(message), messages[::-1]))
        results = [message["tool_call_id"] for message in turn if message["role"] == "tool"]
        assert results == [call["id"] for message in turn for call in message.get("tool_calls", [])]
        # OpenClaw passes a client's result on in a user's message.
        done = len(results) + users.rpartition("</request>")[2].count("</history>")
        if functions := self.functions(request.fields, requests[-1], users)[0 if self.is_stuck else done :]:
            call = {"id": f"call-{len(messages)}", "type": "function", "function": functions[0]}
            return streamed({"content": None, "tool_calls": [call]}, "tool_calls")
        return streamed({"content": "I ran it." if done else f"I have seen: {', '.join(requests)}"}, "stop")

    def functions(self, body, request, users):
        return _functions(body, request, users)


class BuildersModel(AgentsModel):
    """Writes `files`, and `repairs` once it has been shown `evidence`."""

    def __init__(self, files, evidence, repairs):
        super().__init__()
        self.files, self.evidence, self.repairs = files, evidence, repairs

    def functions(self, body, _request, users):
        files = self.repairs if self.evidence in users.partition("<findings>")[2] else self.files
        uses = [{"filePath": name, "content": content} for name, content in files.items() if body.get("tools")]
        return [{"name": "write", "arguments": json.dumps(arguments)} for arguments in uses]


def _functions(body, request, users):
    verb, _, rest = request.partition(" ")
    name, _, given = rest.partition(" ")
    tool, *uses = {
        "call": (name, json.loads(given) if verb == "call" else {}),
        "run": ("bash", {"command": rest, "description": "THE-REASON"}),
        "write": ("write", {"filePath": rest, "content": "THE-CONTENT\n"}),
        "read": ("read", *({"filePath": path} for path in re.findall("It is at (.*), until", users))),
        "open": ("open_file", {"name": rest}),
        "history": ("read_history", {"count": int(rest)} if rest.isdecimal() else {}),
    }.get(verb, [""])
    offered = [each["function"]["name"] for each in body.get("tools", [])]
    if tool not in offered and tool in _text(body["messages"][0]):  # OpenClaw keeps most tools behind this one
        tool, uses = "tool_call", [{"id": tool, "args": arguments} for arguments in uses]
    return [{"name": tool, "arguments": json.dumps(arguments)} for arguments in uses if tool in offered]


def _text(message):
    content = message["content"] or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
