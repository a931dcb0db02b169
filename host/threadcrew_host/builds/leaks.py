"""Finds secrets in the files that are packed. It reports where a secret is, and never its value."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest

from threadcrew.domain.text.redaction import redact
from threadcrew_host.builds.contents import Entry
from threadcrew_host.builds.evidence import Fault

_KEPT_FOR_SECRETS = re.compile(
    r"""(?ix)(?:^|/)(?:
        \.env(?:\.[^/]*)? | id_(?:rsa|dsa|ecdsa|ed25519) | [^/]*\.(?:p12|pfx|jks|keystore|ppk)
      | [._]netrc | \.pgpass | \.git-credentials | \.pypirc | \.aws/credentials
    )$"""
)
_TEMPLATE = re.compile(r"(?i)\.(?:example|sample|template|dist|defaults)(?:\.[^/]*)?$")
_REGISTRY_LOGIN = re.compile(r"(?m)(?<=:)_(?:authToken|auth|password) *= *[\w+/=.-]{16}")
_MADE_UP = re.compile(r"(?i)example|your|placeholder|change.?me|dummy|x{6,}|0{8,}")
_OVERLAP = 16 * 1024
"""How much of the previous chunk is scanned again, since a secret may span two chunks."""


class SecretScanner:
    """Collects leaks. Dependencies ship keys for their own tests, so in those only the host's own secrets count."""

    def __init__(self, secrets: Collection[str]) -> None:
        self.leaks: list[Fault] = []
        self._known = [os.fsencode(each).decode("latin-1") for each in secrets if redact(each, [each]) != each]

    def check_name(self, entry: Entry) -> None:
        if self._find(entry.path.encode().decode("latin-1"), entry) is not None:
            self.leaks.append(Fault("secret", f"{entry.path} has a secret in its name.", entry.path))
        is_suspect = entry.size and not entry.is_dependency and _KEPT_FOR_SECRETS.search(entry.path)
        if is_suspect and not _TEMPLATE.search(entry.path):
            words = (
                f"{entry.path} is a kind of file that holds secrets. Remove it. "
                "Settings can be shown in a template with placeholders, such as .env.example."
            )
            self.leaks.append(Fault("secret_file", words, entry.path))

    def scan(self, entry: Entry, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the chunks, and stop before the first that has a secret."""
        text, line = "", 1
        for chunk in chunks:
            line += text[:-_OVERLAP].count("\n")
            text = text[-_OVERLAP:] + chunk.decode("latin-1")
            if (place := self._find(text, entry)) is not None:
                line += text.count("\n", 0, place)
                words = (
                    f"{entry.path} has a secret, or what looks like one, in line {line}. "
                    "Read it from the environment. In an example, write YOUR-KEY."
                )
                self.leaks.append(Fault("secret", words, f"{entry.path}:{line}"))
                return
            yield chunk

    def _find(self, text: str, entry: Entry) -> int | None:
        for secret in self._known:
            if secret in text:
                return text.index(secret)
        if entry.is_dependency:
            return None
        if entry.path.endswith(".npmrc") and (login := _REGISTRY_LOGIN.search(_without_examples(text))):
            return login.start()
        if redact(text) == text or (redacted := redact(text := _without_examples(text))) == text:
            return None
        return next(place for place, pair in enumerate(zip_longest(text, redacted)) if pair[0] != pair[1])


def _without_examples(text: str) -> str:
    return _MADE_UP.sub(lambda found: "?" * len(found[0]), text)
