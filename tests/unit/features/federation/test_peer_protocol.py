"""Another implementation goes by the protocol's page."""

import re
from pathlib import Path
from typing import get_args

import pytest

from threadcrew.domain.federation.peer_messages import Cause, Join
from threadcrew.features.federation import message_kinds
from threadcrew.features.federation.signatures import Claims

PROTOCOL = (Path(__file__).parents[4] / "docs/peer-protocol.md").read_text()
BODIES = {body.kind(): body for body in (Join, *(kind.body for kind in message_kinds._KINDS.values()))}


@pytest.mark.parametrize("kind", BODIES)
def test_each_kind_of_peer_message_has_a_row_with_its_fields(kind):
    (row,) = re.findall(rf"^\| `{re.escape(kind)}` \|.*", PROTOCOL, re.MULTILINE)
    assert [field for field in BODIES[kind].__struct_fields__ if f"`{field}`" not in row] == []


def test_each_claim_and_cause_has_a_row():
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", PROTOCOL, re.MULTILINE))
    assert [name for name in (*Claims.__struct_fields__, *get_args(Cause)) if f"`{name}`" not in first_cells] == []
