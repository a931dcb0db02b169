"""How a configuration names people."""

import re
from typing import Annotated

from pydantic import AfterValidator

from threadcrew.domain.people.person import ADMIN, ANONYMOUS, GUEST, MEMBER, OUTSIDER
from threadcrew.domain.text.lists import one_of
from threadcrew.platforms import EXTERNAL
from threadcrew_infra.config.fields import check, matching

_ACCOUNT = "owner|p[0-9a-f]{10}"
_PERSON = re.compile("|".join([_ACCOUNT, *(each.typed_person_ids for each in EXTERNAL.values())]))
_EXAMPLES = one_of(f"{each.example_person_id} on {each.title}" for each in EXTERNAL.values())

PersonId = Annotated[
    str,
    AfterValidator(lambda person: next(filter(_PERSON.fullmatch, (person, person.lower())), person.upper())),
    check(_PERSON.fullmatch, f"write a person's id, such as {_EXAMPLES}, or the id of an account in the web chat"),
]
Role = Annotated[
    str,
    AfterValidator(lambda role: role.lower().removesuffix("s") if role.lower() != ANONYMOUS else ANONYMOUS),
    matching(
        f"{MEMBER}|{ADMIN}|{GUEST}|{OUTSIDER}|{ANONYMOUS}|[1-9][0-9]*",
        "write member, admin, guest, outsider, anonymous, or a role's numeric id",
    ),
]
