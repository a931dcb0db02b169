"""What Lambda puts around a built function: Python 3.13, its path and environment, and the Runtime API."""

import json
import os
import subprocess
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil

from threadcrew_infra.application import APPLICATION
from threadcrew_infra.emulated.emulators import REGION, ROOT_KEY

PYTHON = APPLICATION / ".venv-runtime/bin/python"

_GIVE_UP_AFTER_S = 300


class Runtime:
    def __init__(self, build, stack, home):
        self.build, self._stack, self._home = build, stack, home

    def invoke(self, function, event, variables=None):
        """Starts the function cold under the runtime client, and returns its reply to the event."""
        with self.started(function, variables) as running:
            return running.invoke(event)

    def started(self, function, variables=None, **from_lambda):
        configuration = self._configuration(function)
        options = self._options(function, configuration, variables)
        options["env"] |= from_lambda
        return RunningFunction(function.handler, configuration, self._home / "log", **options)

    def run(self, function, script, *arguments):
        """Runs a script in the function's place, and returns the JSON of its last line."""
        options = self._options(function, self._configuration(function))
        command = [PYTHON, "-BP", script, *arguments]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=_GIVE_UP_AFTER_S, **options)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout.splitlines()[-1])

    def _configuration(self, function):
        return self._stack.aws["lambda"].get_function_configuration(FunctionName=self._stack.resources[function.id])

    def _options(self, function, configuration, variables=None):
        path = function.path(self.build)
        from_lambda = {
            "HOME": str(self._home),
            "LANG": "C.UTF-8",
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "LAMBDA_TASK_ROOT": str(path[0]),
            "AWS_LAMBDA_FUNCTION_NAME": configuration["FunctionName"],
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(configuration["MemorySize"]),
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
        }
        to_the_emulators = {
            "AWS_ACCESS_KEY_ID": ROOT_KEY[0],
            "AWS_SECRET_ACCESS_KEY": ROOT_KEY[1],
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self._stack.aws.url,
            "AWS_ENDPOINT_URL_SFN": self._stack.aws.step_functions_url,
        }
        variables = variables or configuration["Environment"]["Variables"]
        own = {name: variables[name] for name in function.variables}
        return {"cwd": path[0], "env": from_lambda | to_the_emulators | own, "stdin": subprocess.DEVNULL}


class RunningFunction(ExitStack):
    """A function's process under the runtime client, which takes one event after another."""

    def __init__(self, handler, configuration, log, env, **options):
        super().__init__()
        self._api = self.enter_context(_RuntimeApi(configuration))
        self._log = self.enter_context(log.open("w+"))
        env = env | {"AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self._api.server_port}"}
        command = [PYTHON, "-BP", "-m", "awslambdaric", handler]
        self.process = self.enter_context(psutil.Popen(command, stdout=self._log, stderr=self._log, env=env, **options))
        self.callback(lambda: self.process.poll() is None and self.process.kill())

    def invoke(self, event, on_ready=lambda: None):
        """Returns the reply to the event. `on_ready` is called when the function asks for it, after initialising."""
        api, deadline = self._api, time.monotonic() + _GIVE_UP_AFTER_S
        api.event, api.on_ready, api.outcome = event, on_ready, None
        while api.outcome is None and self.process.poll() is None and time.monotonic() < deadline:
            api.handle_request()
        assert api.outcome == "invocation/sample/response", f"{api.outcome}: {api.reply}\n{self.log()}"
        return api.reply

    def log(self):
        return Path(self._log.name).read_text()


class _RuntimeApi(HTTPServer):
    """Hands out an event, and keeps what the client says next: a response, or an error of its start or its call."""

    timeout = 0.1

    def __init__(self, configuration):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.configuration = configuration
        self.event = self.on_ready = self.outcome = self.reply = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/2018-06-01/runtime/restore/next":  # SnapStart would take its snapshot here
            return self._send(200, {}, b"")
        if self.path != "/2018-06-01/runtime/invocation/next":
            return self.send_error(404)
        self.server.on_ready()
        configuration = self.server.configuration
        headers = {
            "Content-Type": "application/json",
            "Lambda-Runtime-Aws-Request-Id": "sample",
            "Lambda-Runtime-Deadline-Ms": int(time.time() + configuration["Timeout"]) * 1000,
            "Lambda-Runtime-Invoked-Function-Arn": configuration["FunctionArn"],
        }
        return self._send(200, headers, json.dumps(self.server.event).encode())

    def do_POST(self):
        self.server.reply = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.outcome = self.path.removeprefix("/2018-06-01/runtime/")
        self._send(202, {}, b"")

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
