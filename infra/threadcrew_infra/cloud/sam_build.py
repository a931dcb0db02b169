"""Builds the SAM application for Lambda, without Docker. The same sources give the same bytes."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from threadcrew_infra.problem import Problem

_ERROR = "Error: "
_PYTHON = "python3.13"


def sam_program() -> Path:
    if found := shutil.which("sam"):
        return Path(found).absolute()
    raise Problem("Building needs the AWS SAM CLI, and `sam` is not on the path. Run `pipx install aws-sam-cli`.")


def error_in(log: Path) -> str:
    """Returns the error message from SAM's log."""
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["no reason given"]
    return next((line for line in lines if line.startswith(_ERROR)), lines[-1]).removeprefix(_ERROR).rstrip(".")


def build(application: Path, into: Path, architecture: str) -> Path:
    """Replaces `into/build`, and returns the template in it. SAM's log and notes go beside that folder."""
    program, python = sam_program(), _python()
    template, into = application.resolve() / "template.yaml", into.resolve()
    into.mkdir(parents=True, exist_ok=True)
    built, log, environment = into / "build", into / "build.log", _environment(python)

    def run(*command: str | Path, folder: Path) -> None:
        with log.open("ab") as output:
            ended = subprocess.run(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        if ended.returncode:
            raise Problem(f"The build failed: {error_in(log)}. Fix what {log} reports, and try again.")

    def add_bytecode(folder: Path) -> None:
        """Compiles a function. SAM ships no bytecode and Lambda cannot write any, which would double cold starts."""
        # Bytecode holds the path by which its source was named, so that path is relative.
        run(python, "-SP", "-m", "compileall", "-qf", "--invalidation-mode=unchecked-hash", ".", folder=folder)

    log.write_bytes(b"")
    # No cache: SAM reuses a folder of dependencies without checking what it holds.
    options = ["--parallel", "--no-cached", "--no-use-container", f"--parameter-overrides=Architecture={architecture}"]
    run(program, "build", "--template", template, "--build-dir", built, *options, folder=into)
    with ThreadPoolExecutor() as threads:
        list(threads.map(add_bytecode, filter(Path.is_dir, built.iterdir())))
    return built / "template.yaml"


def _python() -> Path:
    """Finds Lambda's Python. Each candidate is run, because pyenv's shim fails for a version that is not selected."""
    for folder in os.get_exec_path():
        if found := shutil.which(_PYTHON, path=folder):
            tried = subprocess.run([found, "-c", "import pip, sys; print(sys.executable)"], capture_output=True)
            if tried.returncode == 0:
                return Path(os.fsdecode(tried.stdout.strip()))
    raise Problem(
        f"Building needs Lambda's version of Python, and no working `{_PYTHON}` with pip is on the path. "
        'Install Python 3.13. If pyenv has it, run `export PATH="$(pyenv prefix 3.13)/bin:$PATH"`.'
    )


def _environment(python: Path) -> dict[str, str]:
    """The user's environment, for pip's index and proxy, without AWS credentials or settings that alter bytecode."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "PYTHON"))} | {
        "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()]),
        "PYTHONHASHSEED": "0",
        "SAM_CLI_TELEMETRY": "0",
        "AWS_ACCESS_KEY_ID": "none",
        "AWS_SECRET_ACCESS_KEY": "none",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


if __name__ == "__main__":
    try:
        print(build(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]))
    except Problem as problem:
        sys.exit(str(problem))
