"""A model server that gives the replies that a test has written for it."""

import json

from tests.fakes.providers.ollama import ModelServer
from tests.fakes.server import Response

ANSWER = "The ferry leaves at noon."
MENTION = "Wait. The template has to end in </think> and it does not."
CUT = "The answer ends here, because it reached the model's token limit."
WITHHELD = "looks like the model's private reasoning"
SHORTENED = "The model cannot read this much at once, so some of the material was shortened."


def stream(*deltas, finish="stop", last="[DONE]"):
    """A text among the deltas is content."""
    choices = [{"delta": {"content": delta} if isinstance(delta, str) else delta} for delta in deltas]
    lines = [json.dumps({"choices": [choice]}) for choice in (*choices, {"delta": {}, "finish_reason": finish})]
    body = "".join(f"data: {line}\n\n" for line in (*lines, last) if line)
    return Response(body.encode(), headers={"Content-Type": "text/event-stream"})


def failure(status, **headers):
    return Response({"error": {"message": "THE-TROUBLE"}}, status, headers)


FULL_IN_STREAM = stream(finish=None, last=json.dumps({"error": {"code": 500, "message": "Context size exceeded"}}))


class Scripted(ModelServer):
    """Gives its `replies` in turn, and the last one again and again."""

    def __init__(self):
        super().__init__()
        self.replies, self.requests = [], []

    def respond(self, request):
        self.requests.append(request.fields)
        return self.replies[min(len(self.requests), len(self.replies)) - 1]


def previews(reports):
    return list(dict.fromkeys(progress.text for progress in reports if progress.text))
