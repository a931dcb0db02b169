"""What Lambda puts around a built function: Python 3.13, its path and environment, and the Runtime API."""

import json
import os
import subprocess
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from threadcrew_infra.application import APPLICATION
from threadcrew_infra.emulated.emulators import REGION, ROOT_KEY

PYTHON = APPLICATION / ".venv-runtime/bin/python"

_GIVE_UP_AFTER_S = 300


class Runtime:
    def __init__(self, build, stack, home):
        self.build, self._stack, self._home = build, stack, home

    def invoke(self, function, event, variables=None):
        """Starts the function cold under the runtime client, and returns its reply to the event."""
        configuration = self._configuration(function)
        with _RuntimeApi(event, configuration) as api, (self._home / "log").open("w+") as log:
            options = self._options(function, configuration, variables)
            options["env"]["AWS_LAMBDA_RUNTIME_API"] = f"127.0.0.1:{api.server_port}"
            command = [PYTHON, "-BP", "-m", "awslambdaric", function.handler]
            with subprocess.Popen(command, stdout=log, stderr=log, **options) as client:
                try:
                    deadline = time.monotonic() + _GIVE_UP_AFTER_S
                    while api.outcome is None and client.poll() is None and time.monotonic() < deadline:
                        api.handle_request()
                finally:
                    client.kill()
            log.seek(0)
            assert api.outcome == "invocation/sample/response", f"{api.outcome}: {api.reply}\n{log.read()}"
        return api.reply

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


class _RuntimeApi(HTTPServer):
    """Hands out one event, and keeps what the client says next: a response, or an error of its start or its call."""

    timeout = 0.1

    def __init__(self, event, configuration):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.event, self.configuration = event, configuration
        self.outcome = self.reply = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/2018-06-01/runtime/invocation/next":
            return self.send_error(404)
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
