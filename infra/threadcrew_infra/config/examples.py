"""The example crews, which a wheel carries inside the package."""

import shutil
from pathlib import Path

from threadcrew_infra.problem import Problem

_PACKAGE = Path(__file__).parent.parent
EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent.parent / "examples"
_CONFIG = "threadcrew.yaml"


def copy_example(name: str, config: Path) -> Path:
    """Copies an example to `config` and its folder. Returns the README, renamed so as not to replace a project's."""
    names = sorted(each.parent.name for each in EXAMPLES.glob(f"*/{_CONFIG}"))
    if name not in names:
        raise Problem(f"There is no example named {name!r}. Name one of: {', '.join(names)}.")
    source, readme = EXAMPLES / name, config.parent / f"README-{name}.md"
    files = (each.relative_to(source) for each in sorted(source.rglob("*")) if each.is_file())
    renamed = {Path(_CONFIG): config, Path("README.md"): readme}
    targets = {each: renamed.get(each, config.parent / each) for each in files if not each.parts[0].startswith(".")}
    for target in (target for target in targets.values() if target.exists() or target.is_symlink()):
        raise Problem(f"{target}: File exists. Nothing was written; --config names a file in another folder.")
    try:
        for each, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / each, target)
    except OSError as error:
        raise Problem(f"{error.filename}: {error.strerror}.") from None
    return readme
