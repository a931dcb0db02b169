"""Parses an identity that someone has typed."""

import re

from threadcrew.domain.denials import Denial
from threadcrew.domain.text.lists import one_of
from threadcrew.platforms import EXTERNAL, PLATFORMS

_FORMS = (
    *(f"{name}:({each.anonymous_prefix})?({each.typed_person_ids})" for name, each in PLATFORMS.items()),
    "oidc:[0-9a-f]{32}",
)
_EXAMPLES = one_of(f"{name}:{each.example_person_id}" for name, each in EXTERNAL.items())


def parsed(text: str) -> str:
    """Returns the identity in the letter case that its platform uses."""
    platform, _, id_ = text.strip().lower().partition(":")
    for identity in (f"{platform}:{id_}", f"{platform}:{id_.upper()}"):
        if re.fullmatch("|".join(_FORMS), identity):
            return identity
    message = f"{text!r} is not an identity. Write one such as {_EXAMPLES}."
    raise Denial("invalid", "not_an_identity", message)
