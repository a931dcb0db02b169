"""Makes the kernel deny this process the network, and every file except for reading its own code."""

import ctypes
import json
import sys
from pathlib import Path

from py_landlock import AccessFs, Landlock, LandlockError, get_abi_version
from py_landlock.prctl import set_no_new_privs

import threadcrew

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache"),
    *("/System/Library", "/System/Volumes/Preboot", "/opt/local/lib"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/home/linuxbrew/.linuxbrew/Cellar"),
    *("/usr/share/fonts", "/Library/Fonts", "/usr/share/zoneinfo", "/sys/devices/system/cpu", "/dev/urandom"),
)
"""Shared libraries on Linux and on macOS, and what the readers look up."""
_SEATBELT = (
    "(version 1) (allow default) (deny network* file-write* file-read-data process-exec signal) "
    '(allow signal (target self)) (allow file-read-data (literal "/") {})'
)


def confine() -> None:
    """Confines this process. It must be called before any thread starts."""
    readable = [path.resolve() for path in (*map(Path, _SYSTEM), *_code()) if path.exists()]
    (_with_seatbelt if sys.platform == "darwin" else _with_landlock)(readable)


def is_possible() -> bool:
    try:
        return sys.platform == "darwin" or get_abi_version() > 0
    except (LandlockError, OSError):
        return False


def _with_landlock(readable: list[Path]) -> None:
    try:
        get_abi_version()
        set_no_new_privs()
    except (LandlockError, OSError):  # this kernel lacks it, or a filter of system calls refuses it
        return
    rules = Landlock(strict=False).add_path_rule(*readable, access=AccessFs.READ_FILE)
    rules.allow_read(*filter(Path.is_dir, readable)).apply()


def _with_seatbelt(readable: list[Path]) -> None:
    profile = _SEATBELT.format(" ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in readable))
    if ctypes.CDLL(None).sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(ctypes.c_char_p())):
        raise OSError("macOS has refused the converter's sandbox")


def _code() -> set[Path]:
    """The paths of our code and libraries. `sys.path` is too wide: it may include a folder with the stack's state.

    An installer may have linked each file of a package to a folder in its cache.
    """
    records = [record for folder in sys.path for record in Path(folder).glob("*.dist-info/METADATA")]
    linked = {record.resolve().parents[1] for record in records if record.is_symlink()}
    installed = {record.parents[1] for record in records}
    return {Path(sys.base_prefix, sys.platlibdir), Path(threadcrew.__file__).parent, *installed, *linked}
