"""Wraps git, gh and glab on an agent's path, so that publishing needs an approval even if the agent does not ask.

It catches an agent that does the usual thing. It is no sandbox.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from threadcrew_host import actions, control
from threadcrew_host.home import Home
from threadcrew_host.processes import MARK

_SCRIPT = """#!/bin/sh
case " $* " in *" push "* | *" send-pack "* | *" pr "* | *" mr "* | " api "*) {gate} "$@" </dev/null || exit 1 ;; esac
exec {program} "$@"
"""


def install(home: Home) -> dict[str, str]:
    """Write the wrappers, and return the environment variables that put them first on an agent's path."""
    folder = home.folder("bin")
    for name in ("git", "gh", "glab"):
        script = folder / name
        script.unlink(missing_ok=True)
        if program := shutil.which(name):
            gate = shlex.join([sys.executable, "-P", "-m", __name__, str(home.path), name])
            script.write_text(_SCRIPT.format(gate=gate, program=shlex.quote(program)), encoding="utf-8")
            script.chmod(0o700)
    # A login shell's profile sets the path anew, and bash reads this file after it.
    own = [f". {shlex.quote(os.environ['BASH_ENV'])}"] if os.environ.get("BASH_ENV") else []
    (folder / "bash-env").write_text("\n".join([*own, f'PATH={shlex.quote(str(folder))}:"$PATH"\n']), encoding="utf-8")
    return {"PATH": f"{folder}:{os.environ.get('PATH', os.defpath)}", "BASH_ENV": str(folder / "bash-env")}


def main(home: str, *arguments: str) -> str | None:
    asking = control.Publish(os.environ.get(MARK, ""), arguments, str(Path.cwd()))
    if actions.publishes(arguments) and control.call(Home(Path(home)), asking, bool) is not True:
        return "Threadcrew: publishing needs an approval, and this was not approved."
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
