"""Imports the handler and the named modules, and runs every import that our code among them has put off.

Prints the Python version and the file of each module.
"""

import ast
import json
import sys
from importlib import import_module
from pathlib import Path


def imports_in_functions(module):
    for node in ast.walk(ast.parse(Path(module.__file__).read_bytes())):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from (inner for inner in ast.walk(node) if isinstance(inner, ast.Import | ast.ImportFrom))


def load_rows(kinds):
    """Any function may call these. A step's `work` is for the model function alone, which loads it as it starts."""
    for row in (*kinds.STEPS.values(), *kinds.QUESTIONS.values(), *kinds.COMMANDS.values()):
        for field, function in row._asdict().items():
            if function and field != "work":
                function.load()


for name in ("handler", *sys.argv[1:]):
    import_module(name)

seen = set()
while ours := {name for name in sys.modules if name.partition(".")[0] in ("handler", "threadcrew")} - seen:
    seen |= ours
    for module in (sys.modules[name] for name in sorted(ours)):
        for statement in imports_in_functions(module):
            exec(ast.unparse(statement), {"__package__": module.__package__})
        if module.__name__ == "threadcrew.tasks.kinds":
            load_rows(module)

files = {name: vars(module).get("__file__") for name, module in list(sys.modules.items()) if module}
print(json.dumps({"version": sys.version_info[:2], "files": files}))
