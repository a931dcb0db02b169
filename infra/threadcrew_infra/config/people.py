"""How a configuration names people."""

import re
from typing import Annotated

from pydantic import AfterValidator

from threadcrew.domain.people.person import ADMIN, ANONYMOUS, GUEST, MEMBER, OUTSIDER
from threadcrew_infra.config.fields import check

_ACCOUNT = "owner|p[0-9a-f]{10}"

PersonId = Annotated[
    str,
    AfterValidator(lambda person: person.lower() if re.fullmatch(_ACCOUNT, person.lower()) else person.upper()),
    check(
        re.compile(f"[UW][A-Z0-9]+|[1-9][0-9]*|{_ACCOUNT}").fullmatch,
        "write a Slack member id, a Telegram or Discord user id, or the id of an account in the web chat",
    ),
]
Role = Annotated[
    str,
    AfterValidator(lambda role: role.lower().removesuffix("s") if role.lower() != ANONYMOUS else ANONYMOUS),
    check(
        re.compile(f"{MEMBER}|{ADMIN}|{GUEST}|{OUTSIDER}|{ANONYMOUS}|[1-9][0-9]*").fullmatch,
        "write member, admin, guest, outsider, anonymous, or the id of a Discord role",
    ),
]
