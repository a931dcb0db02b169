import subprocess
import sys

HTTPX_AND_ITS_COMMAND_LINE = {"httpx", "rich.console", "click", "pygments"}
BOTH_AT_ONCE = """
import asyncio, sys
from threadcrew import imports

async def main():
    first = asyncio.create_task(imports.load("agents.models.client"))
    while "pydantic_ai" not in sys.modules:
        await asyncio.sleep(0)
    modules = await asyncio.gather(first, imports.load("agents.models.embeddings"))
    print(*(module.__name__ for module in modules))

asyncio.run(main())
"""


def test_an_answer_and_the_indexer_can_load_the_models_library_at_once():
    ran = subprocess.run([sys.executable, "-c", BOTH_AT_ONCE], capture_output=True, text=True)
    assert (ran.stderr, len(ran.stdout.split())) == ("", 2)


def _loaded_with(*modules):
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_command_starts_without_the_libraries_that_only_some_commands_need():
    heavy = {"asyncio", "cryptography", "markdown_it", "pydantic", "urllib3", "websockets", "yaml"}
    assert _loaded_with("threadcrew_infra.cli") & (heavy | HTTPX_AND_ITS_COMMAND_LINE) == set()


def test_a_stack_and_a_host_load_no_library_for_styling_a_terminal():
    running = "threadcrew_infra.local.stack", "threadcrew_host.daemon", "threadcrew_host.runtimes.openai"
    assert _loaded_with(*running) & HTTPX_AND_ITS_COMMAND_LINE == set()
