"""The scene of plain answers, chains and plans, with no host or peer."""

from tests.faults.people import PLAN
from tests.faults.scenes.scene import Scene


class Alone(Scene):
    requests = (
        ("@concierge", ["concierge"]),
        ("@writer", ["writer"]),
        ("@researcher @editor", ["researcher", "editor"]),
        *[(PLAN, ["researcher", "writer"])] * 3,
    )
