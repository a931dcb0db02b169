"""A placeholder stays, and a token of any family goes."""

import string
from random import Random

import pytest

from threadcrew.delivery.phrasebook import say
from threadcrew.domain.phrases import phrase
from threadcrew.domain.text.redaction import REDACTED, redact, redact_platform_tokens

DIGITS, HEX, BASE32 = string.digits, "0123456789abcdef", string.ascii_uppercase + "234567"
BASE62 = string.ascii_letters + DIGITS
BASE64 = BASE62 + "-_"

# A family's tokens are made of fixed texts, and of so many characters from an alphabet.
PLATFORM_FAMILIES = {
    "slack bot": ("xoxb-", (12, DIGITS), "-", (13, DIGITS), "-", (24, BASE62)),
    "slack user": ("xoxp-", (11, DIGITS), "-", (11, DIGITS), "-", (13, DIGITS), "-", (32, HEX)),
    "slack app": ("xapp-1-A", (10, BASE32), "-", (13, DIGITS), "-", (64, HEX)),
    "slack refresh": ("xoxe-1-", (146, BASE62)),
    "telegram": ((10, DIGITS), ":AA", (33, BASE64)),
    "discord": ("M", (25, BASE62), ".", (6, BASE64), ".", (38, BASE64)),
}
FAMILIES = PLATFORM_FAMILIES | {
    "openai": ("sk-", (48, BASE62)),
    "anthropic": ("sk-ant-api03-", (20, BASE62), (73, BASE64), "AA"),
    "github": ("ghp_", (36, BASE62)),
    "github, fine-grained": ("github_pat_", (22, BASE62), "_", (59, BASE62)),
    "stripe": ("sk_live_", (24, BASE62)),
    "aws": ("AKIA", (16, BASE32)),
    "google": ("AIzaSy", (33, BASE64)),
    "ours": ("tcw_", (43, BASE64)),
    "private key": ("-----BEGIN PRIVATE KEY-----\n", (64, BASE62 + "+/"), "\n-----END PRIVATE KEY-----"),
}
PLACEHOLDERS = [
    "xoxb-your-bot-token",
    r"xoxb\-your\-bot\-token",
    "xoxb-YOUR_BOT_TOKEN_HERE",
    "xoxb-your-acme-workspace-token",
    "xoxb-not-a-real-token",
    "xoxp-xxxxxxxxxxxx-xxxxxxxxxxxx-XXXXXXXXXXXXXXXXXXXXXXXX",
    "xoxb-0000000000-0000000000-replaceMe",
    "xoxb-1234567890-1234567890123-yourTokenHere",
    "xapp-1-your-app-level-token",
    "123456789:AA" + "x" * 33,
    "M" + "X" * 23 + ".XXXXXX." + "X" * 27,
    "sk-" + "x" * 48,
    "sk-ant-api03-" + "X" * 40,
    "sk-proj-YourOpenAIApiKeyGoesHere",
    "ghp_yourPersonalAccessTokenHere",
    r"github\_pat\_YOUR\_TOKEN\_GOES\_HERE",
    "sk_live_your_stripe_secret_key",
    "AKIAIOSFODNN7EXAMPLE",
    "AKIA" + "X" * 16,
    "AIzaSy" + "X" * 33,
    "tcw_paste_your_own_api_token_in_here",
    "-----BEGIN PRIVATE KEY-----\n" + "X" * 64 + "\n-----END PRIVATE KEY-----",
]


def tokens(family, count):
    random = Random(family)
    for _ in range(count):
        pieces = FAMILIES[family]
        yield "".join(each if isinstance(each, str) else "".join(random.choices(each[1], k=each[0])) for each in pieces)


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_a_placeholder_stays_in_what_models_and_people_write(placeholder):
    text = f"Set it to `{placeholder}`, and restart."
    assert (redact(text), redact_platform_tokens(text)) == (text, text)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_random_token_passes_for_a_placeholder(family):
    assert {redact(token) for token in tokens(family, 2000)} == {REDACTED}


@pytest.mark.parametrize("family", PLATFORM_FAMILIES)
def test_a_platforms_token_is_taken_out_of_what_people_write(family):
    assert {redact_platform_tokens(token) for token in tokens(family, 200)} == {REDACTED}


@pytest.mark.parametrize("word", ["your", "xxxxxx", "EXAMPLE", "-your-token-", "_key_"])
@pytest.mark.parametrize("family", ["slack bot", "telegram", "openai", "github", "google", "ours"])
def test_a_placeholders_word_in_or_after_a_token_does_not_save_it(family, word):
    (token,) = tokens(family, 1)
    for text in (token + word, token[: -len(word) - 3] + word + token[-3:]):
        assert redact(text).startswith(REDACTED)


def test_a_token_that_is_joined_to_a_placeholder_goes():
    (token,) = tokens("slack bot", 1)
    assert redact(f"xoxb-your-token-{token}") == REDACTED


@pytest.mark.parametrize("secret", ["xoxb-your-bot-token", "xoxb-your-token", "AKIAIOSFODNN7EXAMPLE"])
def test_a_known_secret_goes_even_if_it_looks_like_a_placeholder(secret):
    assert redact(f"It is {secret}.", [secret]) == f"It is {REDACTED}."


@pytest.mark.parametrize("secret", ["k3y._$a%*b-[c=d]", "M" + "a1" * 12 + "._Bc3d4._" + "e5F" * 10])
def test_a_secret_goes_however_our_own_words_have_escaped_it(secret):
    words = say(phrase("task.echo", author="Sam", text=secret), "en")
    assert redact(words, ["k3y._$a%*b-[c=d]"]) == f"**Sam** asks: {REDACTED}"
