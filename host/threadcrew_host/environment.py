"""The secrets among the host's own environment variables."""

import os
import re

from threadcrew.domain.text.redaction import SECRET_NAME, redact_platform_tokens
from threadcrew.platforms import EXTERNAL

_PLATFORMS_OWN = re.compile(rf"({'|'.join(EXTERNAL).upper()})_\w*(TOKEN|SECRET|PASSWORD|ENCRYPT\w*_KEY)")


def for_agents() -> dict[str, str]:
    """Return the environment without platform tokens, which a host may inherit from its stack's shell (guarantee 7)."""
    return {
        name: value
        for name, value in os.environ.items()
        if not _PLATFORMS_OWN.fullmatch(name) and redact_platform_tokens(value) == value
    }


def secrets() -> list[str]:
    return [value for name, value in os.environ.items() if re.fullmatch(SECRET_NAME, name)]
