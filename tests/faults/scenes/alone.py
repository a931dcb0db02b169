"""Plain answers, chains and plans."""

from tests.faults.people import PLAN
from tests.faults.scenes.scene import Scene


class Alone(Scene):
    requests = (
        ("@concierge", ["concierge"]),
        ("@writer", ["writer"]),
        ("@researcher @editor", ["researcher", "editor"]),
        *[(PLAN, ["researcher", "writer"])] * 3,
    )
