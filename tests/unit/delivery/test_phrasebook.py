"""Everything that people read in a chat exists in each language."""

import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import threadcrew
from threadcrew.delivery.phrasebook import say, texts
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Language


def shape(language):
    return {
        f"{section}.{name}": {field for _, field, _, _ in Formatter().parse(text) if field}
        for section, entries in texts(language).items()
        for name, text in entries.items()
    }


@pytest.mark.parametrize("language", get_args(Language))
def test_each_language_has_the_same_keys_and_values(language):
    assert shape(language) == shape("en")


def test_every_key_in_the_code_has_a_text():
    source = "".join(path.read_text() for path in Path(threadcrew.__file__).parent.rglob("*.py"))
    used = set(re.findall(rf'"((?:{"|".join(texts("en"))})\.[a-z_]+)"', source))
    used |= {f"refusal.{name}" for name in re.findall(r'Refusal\(\s*"(\w+)"', source)}
    assert len(used) > 30
    assert used <= set(shape("en"))


def test_a_value_stays_text():
    detail = "[click](https://e.example)\n\n# {status} <b> *a_b*"
    assert say(phrase("reason.model_failed", detail=detail), "en") == (
        r"the call to the model failed (\[click\](https://e.example) # {status} \<b\> \*a_b\*)"
    )
