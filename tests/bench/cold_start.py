"""Times a cold start: a fresh interpreter's imports, clients and first signed event, with bytecode.

Our ingress reads its settings and key, looks the author up, stores the message, invokes the model function and signals
the outbox. Bolt's Lambda adapter calls `auth.test`, acknowledges, and invokes a function for its lazy listener.

The ratio varies by about 0.06 between runs. Half of our time is botocore's import, which Bolt pays too, and a tenth is
the import of our own modules.
"""

import time

started = time.perf_counter()

import json  # noqa: E402
import os  # noqa: E402
import sys  # noqa: E402
from types import SimpleNamespace  # noqa: E402


def threadcrew():
    from handler import handle

    return handle


def bolt():
    """As Bolt's guide to Lambda has it: acknowledge, and leave the work to a lazy listener."""
    from slack_bolt import App
    from slack_bolt.adapter.aws_lambda import SlackRequestHandler
    from slack_sdk import WebClient

    client = WebClient(os.environ["TOKEN"], base_url=os.environ["API_URL"])
    app = App(client=client, signing_secret=os.environ["SECRET"], process_before_response=True)
    app.event("app_mention")(ack=lambda ack: ack(), lazy=[lambda say: say("hello")])
    return SlackRequestHandler(app).handle


function = os.environ["LAZY_FUNCTION"]
context = SimpleNamespace(
    function_name=function, invoked_function_arn=function, aws_request_id="1", log_stream_name="1"
)
response = {"threadcrew": threadcrew, "bolt": bolt}[sys.argv[1]]()(json.loads(sys.argv[2]), context)
assert response["statusCode"] == 200, response
print(time.perf_counter() - started)
