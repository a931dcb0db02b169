"""Has the emulator's functions pass each event to `built_functions.py`. Python loads this module from `PYTHONPATH`."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

ON_A_TIMER = ("SweeperFunction", "StewardFunction")  # the sweeps, and the checks of installations that they start


def handle(event, _context):
    call = json.dumps({"event": event, "environment": dict(os.environ)}).encode()
    with build_opener(ProxyHandler({})).open(Path(__file__).with_name("url").read_text(), call) as response:
        return json.load(response)


if (name := os.environ.get("AWS_LAMBDA_FUNCTION_NAME")) and not any(each in name for each in ON_A_TIMER):
    sys.modules["handler"] = SimpleNamespace(handle=handle)
