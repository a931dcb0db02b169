"""The template's functions, and what `make artifacts` has built for them."""

from dataclasses import dataclass

import pytest

from threadcrew_infra.application import APPLICATION
from threadcrew_infra.emulated.template import read

_TEMPLATE = read(APPLICATION)
_RESOURCES = {name: resource.get("Properties", {}) for name, resource in _TEMPLATE["Resources"].items()}
_FOLDERS = {"arm64": APPLICATION / ".aws-sam/build", "x86_64": APPLICATION / ".aws-sam/x86_64/build"}


@dataclass
class Function:
    id: str
    name: str
    handler: str
    layers: list
    variables: set

    @classmethod
    def named(cls, id_):
        shared, own = _TEMPLATE["Globals"]["Function"], _RESOURCES[id_]
        return cls(
            id_,
            own["CodeUri"].rpartition("/")[2],
            (shared | own)["Handler"],
            [layer["Ref"] for each in (shared, own) for layer in each.get("Layers", [])],
            {name for each in (shared, own) for name in each.get("Environment", {}).get("Variables", {})},
        )

    @property
    def samples(self):
        return sorted(path for path in (APPLICATION / "events").iterdir() if path.stem.split("-")[0] == self.name)

    def path(self, build):
        """As Lambda has it: the function's code, and then its layers, each of which overwrites those before it."""
        return [build / self.id, *(build / layer / "python" for layer in reversed(self.layers))]


FUNCTIONS = {
    function.name: function for function in (Function.named(n) for n, p in _RESOURCES.items() if "CodeUri" in p)
}
LAYERS = {name: APPLICATION / own["ContentUri"] for name, own in _RESOURCES.items() if "ContentUri" in own}


def files(folder):
    return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def built_for(architecture):
    """Skips the test unless the build is of the sources as they are now."""
    build = _FOLDERS[architecture]
    if not (build / "template.yaml").exists():
        pytest.skip(f"there is no {architecture} build: run `make artifacts`")
    copies = {build / function.id: APPLICATION / _RESOURCES[function.id]["CodeUri"] for function in FUNCTIONS.values()}
    copies |= {build / layer / "python": source for layer, source in LAYERS.items()}
    for copy, source in copies.items():
        for name, path in files(source).items():
            if name.suffix != ".pyc" and not (
                (copy / name).exists() and (copy / name).read_bytes() == path.read_bytes()
            ):
                pytest.skip(
                    f"the {architecture} build is older than {path.relative_to(APPLICATION)}: run `make artifacts`"
                )
    return build
