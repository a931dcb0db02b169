"""`build`, and what it says when it cannot."""

import os
import shutil
from pathlib import Path

import pytest

from tests.artifacts.builds import files
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud.sam_build import build
from threadcrew_infra.problem import Problem

TEMPLATE = """
Transform: AWS::Serverless-2016-10-31
Parameters: {Architecture: {Type: String}}
Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties: {CodeUri: code, Handler: handler.handle, Runtime: python3.13, Architectures: [!Ref Architecture]}
"""
WORKS, FAILS = 'echo "$0"', "exit 127"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script at the end of a path that starts out empty."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, script):
        (folder := tmp_path / f"bin{len(os.get_exec_path())}").mkdir()
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{folder}")
        return folder

    return install


def problem(folder):
    with pytest.raises(Problem) as raised:
        build(folder, folder / "out", "arm64")
    return str(raised.value)


def test_a_missing_sam_is_named(install, tmp_path):
    install("python3.13", WORKS)
    assert "pipx install aws-sam-cli" in problem(tmp_path)


def test_a_missing_python_is_named_and_so_is_a_shim_that_fails(install, tmp_path):
    install("sam", WORKS)
    assert "Install Python 3.13" in problem(tmp_path)
    install("python3.13", FAILS)
    assert "Install Python 3.13" in problem(tmp_path)


def test_a_failed_build_gives_sams_reason_and_its_log(install, tmp_path):
    install("python3.13", WORKS)
    install("sam", "echo Building; echo 'Error: no wheel for regex' >&2; echo Goodbye; exit 1")
    message = problem(tmp_path)
    assert message.startswith("The build failed: no wheel for regex.")
    assert str(tmp_path / "out/build.log") in message


def test_sam_gets_the_python_that_works_no_telemetry_and_none_of_the_users_aws(install, tmp_path, monkeypatch):
    for name in ("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "SAM_CLI_TELEMETRY"):
        monkeypatch.setenv(name, "the-users-own")
    install("python3.13", FAILS)
    working = install("python3.13", WORKS)
    install("sam", 'export -p; echo "Error: $(command -v python3.13) $SAM_CLI_TELEMETRY"; exit 1')
    assert f"{working}/python3.13 0" in problem(tmp_path)
    assert "the-users-own" not in (tmp_path / "out/build.log").read_text()


def test_a_build_follows_the_sources_and_writes_nothing_among_them(python, tmp_path, monkeypatch):
    if not (sam := shutil.which("sam", path=APPLICATION / ".venv-sam/bin")):
        pytest.skip("there is no SAM CLI: run `make artifacts`")
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sam).parent), str(python.resolve().parent), os.defpath]))
    (application := tmp_path / "application").joinpath("code").mkdir(parents=True)
    (application / "template.yaml").write_text(TEMPLATE)
    (application / "code/handler.py").write_text("handle = print\n")
    (stale := tmp_path / "out/build/Function/removed.py").parent.mkdir(parents=True)
    stale.touch()
    before = sorted(application.rglob("*"))
    monkeypatch.chdir(application)

    template = build(Path(), Path("../out"), "arm64")

    assert sorted(application.rglob("*")) == before
    assert set(map(str, files(template.parent))) == {
        "template.yaml",
        "Function/handler.py",
        "Function/__pycache__/handler.cpython-313.pyc",
    }
