"""An install with only some of the extras, in the tests' own environment."""

from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def without_other_extras(extras, folder):
    """Hides the other modules from a process that has this folder in its `PYTHONPATH`, and returns them."""
    present = {name for name, _ in _installed_with("threadcrew", extras, set())}
    owners = metadata.packages_distributions()
    absent = [module for module in owners if present.isdisjoint(map(canonicalize_name, owners[module]))]
    (folder / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({absent}))")
    return absent


def _installed_with(name, extras, found):
    """The distributions that pip installs for a requirement, each with one of its extras."""
    for extra in ("", *extras):
        if (canonicalize_name(name), extra) not in found:
            found.add((canonicalize_name(name), extra))
            for needed in map(Requirement, metadata.requires(name) or ()):
                if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                    _installed_with(needed.name, needed.extras, found)
    return found
