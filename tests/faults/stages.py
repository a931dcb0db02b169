"""Derives a seed's scene, platform and fault rates, so that seeds can be chosen without running them."""

from itertools import count
from random import Random
from typing import NamedTuple

from tests.fakes.platforms import SERVICES

OUTSIDE = tuple(SERVICES)
ANY = (*OUTSIDE, "web")
QUOTING = tuple(name for name, service in SERVICES.items() if service.quotes != "nowhere")
SCENES = {
    "alone": (7, ANY),
    "queue": (5, ANY),
    "host": (11, ANY),
    "peer": (10, ANY),
    "tools": (7, ANY),
    "stdio": (4, ANY),
    "knowledge": (4, ANY),
    "files": (7, OUTSIDE),
    "quotes": (2, QUOTING),
    "schedules": (6, ANY),
    "triggers": (5, ANY),
    "builds": (4, OUTSIDE),
    "rooms": (5, ("web",)),
    "redo": (4, ANY),
    "refreshes": (4, ANY),
    "accounts": (3, OUTSIDE),
    "steering": (8, ANY),
    "waits": (4, ("slack",)),
}
"""By its module in `scenes/`: its share of a hundred schedules, and its platforms."""
RATES = {
    "crash": (0, 0.003, 0.015),
    "error": (0, 0.01, 0.04),
    "freeze": (0.01, 0.03, 0.1),
    "signal": (0, 0.05, 0.2),
    "stale": (0, 0.5),
    "doubt": (0.1, 0.5),
}
_ROTA = sorted((turn / share, scene) for scene, (share, _) in SCENES.items() for turn in range(share))
"""Each scene is spread evenly, so that a short run has them all."""


class Stage(NamedTuple):
    scene: str
    platform: str
    rates: dict

    def has(self, needs):
        """One of the scenes and one of the platforms that are named, if any is, and each named fault at its worst."""
        return (
            (self.scene in needs or SCENES.keys().isdisjoint(needs))
            and (self.platform in needs or set(ANY).isdisjoint(needs))
            and all(self.rates[fault] == max(RATES[fault]) for fault in needs if fault in RATES)
        )


def stage_of(seed):
    chance = Random(f"stage {seed}")
    _, scene = _ROTA[seed % len(_ROTA)]
    return Stage(scene, chance.choice(SCENES[scene][1]), {fault: chance.choice(RATES[fault]) for fault in RATES})


def seeds_with(needs, first=0):
    assert {*needs} <= {*SCENES, *ANY, *RATES}, needs
    return (seed for seed in count(first) if stage_of(seed).has(needs))
