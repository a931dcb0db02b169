"""Runs an emulated stack's invocations in the built functions, under Lambda's Python and runtime client."""

import json
import os
import shutil
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.artifacts.runtime import RunningFunction
from threadcrew_infra.emulated.template import read

MB_OF_A_CORE = 1769


class Invocation(NamedTuple):
    function: str
    megabytes: int
    asked_at: float
    init_s: float
    """The processor time before the function asked for its first event. It is 0 for a later one."""
    handler_s: float

    def seconds(self, *, init_has_a_core=False):
        share = min(1, self.megabytes / MB_OF_A_CORE)
        return self.init_s / (1 if init_has_a_core else share) + self.handler_s / share


class BuiltFunctions(ExitStack):
    """Each function has one process, which takes its events in turn. With `hook` on its path, a stack uses them."""

    def __init__(self, build, folder):
        super().__init__()
        template = read(build)
        self._build, self._folder, self._shared = build, folder, template["Globals"]["Function"]
        self._functions = {
            name: each["Properties"] for name, each in template["Resources"].items() if name.endswith("Function")
        }
        self._running, self._locks = {}, defaultdict(threading.Lock)
        self.invocations, self.busy, self.extra_path, self.home = [], set(), [], folder
        self.callback(self.cool)
        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
        server.invoke = self._invoke
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        self.hook = shutil.copytree(Path(__file__).with_name("hook"), folder / "hook")
        (self.hook / "url").write_text(f"http://127.0.0.1:{server.server_port}")

    def megabytes(self, name):
        return (self._shared | self._functions[name])["MemorySize"]

    def cool(self):
        """Ends every function's process, and forgets the invocations."""
        for name in list(self._running):
            with self._locks[name]:
                self._running.pop(name).close()
        self.invocations = []

    def _invoke(self, event, environment):
        (name,) = (each for each in self._functions if f"-{each}-" in environment["AWS_LAMBDA_FUNCTION_NAME"])
        self.busy.add(asked_at := time.perf_counter())
        try:
            with self._locks[name]:
                is_cold = name not in self._running
                if is_cold:
                    self._running[name] = self._start(name, environment)
                process, times = self._running[name].process, []

                def note_time():
                    times.append(sum(process.cpu_times()[:2]))

                reply = self._running[name].invoke(event, note_time)
                note_time()
                ready, ended = times
                self.invocations.append(
                    Invocation(name, self.megabytes(name), asked_at, ready if is_cold else 0, ended - ready)
                )
                return reply
        finally:
            self.busy.remove(asked_at)

    def _start(self, name, environment):
        own = self._functions[name]
        layers = [layer["Ref"] for each in (self._shared, own) for layer in each.get("Layers", [])]
        path = [self._build / name, *(self._build / layer / "python" for layer in reversed(layers)), *self.extra_path]
        configuration = {"Timeout": own["Timeout"], "FunctionArn": name}
        environment = environment | {"PYTHONPATH": os.pathsep.join(map(str, path)), "HOME": str(self.home)}
        log = self._folder / f"{name}.log"
        return RunningFunction(self._shared["Handler"], configuration, log, environment, cwd=path[0])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.invoke(**json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
