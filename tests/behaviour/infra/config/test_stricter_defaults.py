"""`check`, `apply` and `deploy` name what a configuration does differently than under the last release."""

import pytest

from tests.simulation import MODEL
from threadcrew_infra.config import storage
from threadcrew_infra.config.differences import cautions
from threadcrew_infra.config.schema import Config
from threadcrew_infra.config.summary import summary

OWN_MODEL = MODEL | {"base_url": "http://127.0.0.1:1/v1"}


def checked(**sections):
    return "\n".join(summary(Config.model_validate(sections)))


@pytest.mark.parametrize(
    ("key", "silent", "said"),
    [
        ("`people` or `roles`", {"bots": {"a": {"host": "h"}}}, {"bots": {"a": {"host": "h", "roles": ["member"]}}}),
        ("`approvers`", {"bots": {"a": {"host": "h"}}}, {"bots": {"a": {"host": "h", "approvers": ["U0BOB"]}}}),
        (
            "free_hosts",
            {"bots": {"a": {"host": "h"}}},
            {"bots": {"a": {"host": "h"}}, "limits": {"free_hosts": ["h"]}},
        ),
        ("builds.people", {"builds": {"hosts": ["h"]}}, {"builds": {"hosts": ["h"], "people": ["U0BOB"]}}),
        (
            "fetch_hosts",
            {"bots": {"a": {"tools": ["fetch"]}}},
            {"bots": {"a": {"tools": ["fetch"], "fetch_hosts": ["a.example"]}}},
        ),
        (
            "outside.peers",
            {"bots": {"a": {"outside": {"callable": True}}}},
            {"bots": {"a": {"outside": {"callable": True, "people": ["acme/U0BOB"]}}}},
        ),
        ("$100", {"models": {"default": MODEL}}, {"models": {"default": MODEL}, "limits": {"monthly_dollars": 5}}),
        (
            "OLLAMA_CONTEXT_LENGTH",
            {"models": {"default": MODEL | {"base_url": "http://127.0.0.1:11434/v1"}}},
            {"models": {"default": OWN_MODEL}},
        ),
        (
            "20,000,000 tokens",
            {"models": {"default": OWN_MODEL}},
            {"models": {"default": OWN_MODEL | {"input_price": 0, "output_price": 0}}},
        ),
    ],
)
def test_check_names_a_new_default_only_where_the_file_leaves_it_to_us(key, silent, said):
    assert (key in checked(**silent), key in checked(**said)) == (True, False)


def test_applying_names_them_once_to_a_stack_of_the_last_release(crew):
    wanted = storage.wanted(Config.model_validate({"bots": {"coder": {"host": "laptop"}}}))
    assert list(cautions(storage.stored(crew.deployment), wanted)) == []
    batch = crew.store.batch(crew.clock())
    batch.put_settings(crew.store.settings().replace(defaults=0))
    batch.commit()
    (caution,) = cautions(storage.stored(crew.deployment), wanted)
    assert "coder runs on a host, and serves only owners" in caution
