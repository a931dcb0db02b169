"""The environment file for `sam local invoke`."""

import json

from tests.artifacts.builds import FUNCTIONS
from threadcrew_infra.application import APPLICATION

VARIABLES = json.loads((APPLICATION / "infra/local-invoke.json").read_text())["Parameters"]


def test_the_file_has_every_variable_of_the_template_and_no_other():
    assert set(VARIABLES) == {name for function in FUNCTIONS.values() for name in function.variables}


def test_the_health_check_answers_with_the_file_as_it_is(runtime):
    event = json.loads((APPLICATION / "events/ingress.json").read_text())
    assert runtime.invoke(FUNCTIONS["ingress"], event, VARIABLES)["body"] == "ok"
