"""Fuzz targets for configurations, workspaces, exports and archives."""

import stat

import msgspec
import yaml
from hypothesis import strategies as st

from tests.fuzz import (
    pieces,
    readers,
)
from tests.fuzz.mutating import bodies, spoilt, texts, values
from tests.fuzz.subjects.target import MARKDOWN, Target, around
from threadcrew.domain.bots.bot import MAX_CARD_CHARS, MAX_MEMORY_CHARS
from threadcrew.domain.builds.contracts import LARGEST_SITE_FILE
from threadcrew.features.builds.previews.site_cache import Unservable
from threadcrew_host.builds.contents import Unfit
from threadcrew_infra.problem import Problem
from threadcrew_infra.workspaces.secret_filter import screened

_OAUTH = {"scopes": ["read"], "issuer": "https://i.invalid", "client_id": "a", "client_secret": "${KEY}"}
CONFIGURATION = {
    "language": "en",
    "time_zone": "Europe/Berlin",
    "models": {"default": {"provider": "openai", "name": "m", "api_key": "${KEY}", "base_url": "http://m.invalid/v1"}},
    "bots": {"writer": {"card": "Writes.", "people": ["U012"], "tools": ["t.list"], "outside": {"peers": ["b"]}}},
    "search": {"provider": "searxng", "url": "https://s.invalid"},
    "mcp": {
        "t": {"url": "https://t.invalid", "api_key": "${KEY}", "read_only": ["list"]},
        "o": {"url": "https://o.invalid", "oauth": _OAUTH, "per_person": True},
    },
    "hosts": {"laptop": {"wake": "webhook", "url": "https://w.invalid", "secret": "${KEY}"}},
    "slack": {"signing_secret": "${KEY}", "bot_token": "${KEY}", "allow": ["guests"]},
    "telegram": {"bot_token": "1:a", "webhook_secret": "${KEY}", "chats": [-100]},
    "web": {"oidc": {"issuer": "https://i.invalid", "client_id": "a", "client_secret": "${KEY}", "allow": ["*"]}},
    "federation": {"name": "acme", "peers": {"b": {"monthly_dollars": 50}}},
    "limits": {"reminders_s": [1, 2], "monthly_dollars": 1.5, "lease_s": 30},
    "retention": {"files_days": 35},
    "triggers": {"a": {"webhook": {"signature": "github", "secret": "${KEY}" * 4}, "room": "web:a", "as": "web:a"}},
}
_SECTIONS = [
    {name: CONFIGURATION[name] for name in ("models", "mcp", section)} for section in CONFIGURATION
]  # fmt: skip
_HOST = {
    "bots": {
        "a": {
            "runtime": "openclaw",
            "acts_without_asking": True,
            "url": "http://a.invalid",
            "token": "${KEY}",
            "reads": ["text"],
        }
    },
    "builder": {"command": ["agent", "acp"], "environment": ["A=b"], "ports": [80], "concurrency": 2},
}
_ITEM = {"pk": {"S": "TASK#1"}, "sk": {"S": "STATE"}, "body": {"S": "{}"}}
_MEMBERS = st.tuples(
    st.sampled_from(["a", "b", "a/", "a/b", "a/b/c", "../a", "/a", "a/../b", "A", "很"]),
    st.sampled_from([stat.S_IFREG, stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR, stat.S_IFIFO]),
    st.sampled_from([b"", b"a", b"..", b"../b", b"a/..", b".", b"text " * 20]),
)
_zips = spoilt(st.lists(_MEMBERS, max_size=4, unique_by=lambda member: member[0]).map(readers.zipped))
_skills = spoilt(st.just(readers.SKILL)) | texts(pieces.YAML).map(lambda head: f"---\n{head}\n---\n".encode())


def _yaml(samples):
    return spoilt(values(samples).map(lambda value: yaml.safe_dump(value).encode())) | texts(pieces.YAML).map(
        str.encode
    )


def _can_be_stored(_, result):
    return bool(msgspec.json.encode(result.model_dump(warnings=False), enc_hook=str))


def _keeps_its_limits(_, found):
    stored = [found.card, found.instructions, found.memories, [skill.material for skill in found.skills]]
    are_short = all(len(text) <= MAX_MEMORY_CHARS for _, text in found.memories)
    return are_short and len(found.card) <= MAX_CARD_CHARS and bool(msgspec.json.encode(stored))


TARGETS = {
    "configuration": Target(readers.configuration, _yaml(_SECTIONS), _can_be_stored, (Problem,)),
    "host configuration": Target(readers.host_configuration, _yaml([_HOST]), _can_be_stored, (Problem,)),
    "workspace": Target(
        readers.workspace,
        st.fixed_dictionaries(
            {"SOUL.md": _skills, "skills/a/SKILL.md": _skills, "MEMORY.md": MARKDOWN.map(str.encode)}
        ),
        _keeps_its_limits,
        (Problem,),
    ),
    "screening": Target(
        screened,
        around(pieces.SECRETS, "\npassword: HIDDEN123"),
        lambda _, found: "HIDDEN" not in found[0] and found[1],
    ),
    "export": Target(
        readers.export,
        spoilt(st.builds(readers.exported, bodies([{"threadcrew_export": 1}]), bodies([_ITEM]))),
        lambda _, items: all(isinstance(item[name]["S"], str) for item in items for name in ("pk", "sk")),
        (Problem,),
    ),
    "build's archive": Target(
        readers.unpacked, _zips, lambda _, paths: all(p.parts[0] == "out" for p in paths), (Unfit,)
    ),
    "site's archive": Target(
        readers.site, _zips, lambda _, sizes: max([0, *sizes]) <= LARGEST_SITE_FILE, (Unservable,)
    ),
}
