"""Fuzz targets for what models and agents write."""

import json
import re
import shlex
from datetime import datetime
from functools import partial

import acp
from hypothesis import strategies as st

from tests.fakes.discord.markdown import Reading
from tests.fakes.feishu import cards as feishu_cards
from tests.fuzz import (
    orders,
    pieces,
    readers,
    tables,
    teams_posts,
)
from tests.fuzz.mutating import bodies, spoilt_texts, texts, values
from tests.fuzz.subjects.target import MARKDOWN, TOKEN, Target, around, only_drops
from tests.unit.domain.text.model_samples import OFFERED
from threadcrew.agents import outputs
from threadcrew.agents.models.request import Reply
from threadcrew.documents.writers import formats
from threadcrew.domain.builds.contracts import MAX_EVIDENCE_CHARS
from threadcrew.domain.phrases import Phrase, Refusal
from threadcrew.domain.schedules import timetables
from threadcrew.domain.text import redaction, unfinished_text
from threadcrew.domain.text.attached_text import detached
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_possible_reasoning, without_reasoning_of_each
from threadcrew.domain.text.written_calls import written_calls
from threadcrew.platforms import spans
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.discord import markup as discord
from threadcrew.platforms.feishu import markup as feishu_markup
from threadcrew.platforms.message_parts import utf16_length
from threadcrew_host import actions
from threadcrew_host.builds.evidence import finding
from threadcrew_infra.chat import styled_text

_EDIT = {"type": "diff", "path": "a.py", "oldText": "a\nb", "newText": "a\nc"}
_TOOL_CALLS = [
    {"toolCallId": "1", "title": "bash", "kind": "execute", "rawInput": {"command": ["ls", "-l"], "cwd": "/src"}},
    {"toolCallId": "1", "title": "edit a.py", "kind": "edit", "content": [_EDIT], "rawInput": {"reason": "why"}},
]
_PLAN = {"kind": "crew", "goal": "Go.", "steps": [{"bot": "writer", "duty": "Write.", "order": 1, "round": 1}]}
_CRON_FIELDS = ("*", "0", "1", "9", "30", "31", "1-5", "5-1", "*/20", "*/0", "1,", "L", "LW", "5L", "1#5", "mon", "²")
_ZONES = ("UTC", "Europe/Berlin", "Australia/Lord_Howe", "Europe", "../x", "", "zone.tab", "\x00")
_times = st.datetimes(datetime(2020, 1, 1), datetime(2110, 1, 1)).map("{:%Y-%m-%dT%H:%M}".format)
_days = _times.map(lambda time: time[:10]) | spoilt_texts("2027-06-30")
_units = st.sampled_from(["m", "minutes", "h", "days", "week", "小时", "years"])
_crons = st.tuples(st.sampled_from(["0", "30", "*/20", "*"]), *[st.just("*") | st.sampled_from(_CRON_FIELDS)] * 4)


def _only_drops_or_parts(text, result):
    """Messages that markup has parted are joined by a blank line."""
    return only_drops(text, result.replace("\n\n", ""))


def _letters(text):
    return re.sub(r"[\W_]", "", text)


def _is_a_quiet_card(markdown, parts):
    cards = [
        feishu_cards.Reading({"schema": "2.0", "body": {"elements": [{"tag": "markdown", "content": part}]}})
        for part in parts
    ]
    written = "".join(span.text for span in spans.parse(markdown))
    return not any(card.pinged for card in cards) and only_drops(
        "".join(card.text for card in cards), _letters(written)
    )


def _fits_discord(markdown, parts):
    shown = "".join(Reading(part).text for part in parts)
    written = "".join(span.text for span in spans.parse(markdown))
    return all(utf16_length(part) <= discord.LONGEST for part in parts) and only_drops(shown, _letters(written))


def _has_spaced_runs(_, result):
    first = timetables.next_after(result[0], readers.NOW)
    return readers.NOW < first <= timetables.next_after(result[0], first) - 60 * timetables.LEAST_INTERVAL_MINUTES


def _has_its_words_again(text, calls):
    return all(actions.calls_in(shlex.join(call)) == [call] for call in calls if not re.search("[>\n]", "".join(call)))


TARGETS = {
    "protocol": Target(
        strip_protocol,
        texts(pieces.PROTOCOL),
        lambda text, left: _only_drops_or_parts(text, left) and strip_protocol(left) == left,
    ),
    "possible reasoning": Target(without_possible_reasoning, texts(pieces.PROTOCOL), _only_drops_or_parts),
    "reasoning": Target(without_reasoning_of_each, texts(pieces.PROTOCOL), _only_drops_or_parts),
    "written calls": Target(
        partial(written_calls, offered=OFFERED),
        texts(pieces.CALLS),
        lambda text, found: (
            _only_drops_or_parts(text, found.text)
            and all(call.parsed is not None and not found.is_broken for call in found.calls)
        ),
    ),
    "filter": Target(
        readers.filtered,
        around(pieces.PROTOCOL + pieces.SECRETS, TOKEN),
        lambda _, shown: "HIDDEN" not in shown,
        (Refused,),
    ),
    "unfinished text": Target(unfinished_text.showable, texts(pieces.PROTOCOL), only_drops),
    "attached text": Target(
        partial(detached, most=2),
        texts(pieces.PROTOCOL),
        lambda text, split: len(split[1]) <= 2 and text.count("很") == str(split).count("很"),
    ),
    "table": Target(tables.read, tables.FILES, tables.is_sound),
    "made file": Target(partial(formats.write, sources=()), orders.orders(MARKDOWN), orders.is_sound),
    "redaction": Target(
        redaction.redact_command, around(pieces.SECRETS, TOKEN), lambda _, clean: "HIDDEN" not in clean
    ),
    "markdown": Target(discord.render, MARKDOWN, _fits_discord),
    "markdown in a card": Target(feishu_markup.render, MARKDOWN, _is_a_quiet_card),
    "markdown for Teams": Target(teams_posts.shown, MARKDOWN, teams_posts.keeps_every_sign),
    "picture's header": Target(teams_posts.measured, teams_posts.PICTURES, teams_posts.is_measured_if_whole),
    "markdown in a terminal": Target(
        lambda markdown: styled_text.rendered(markdown, 80).plain,
        MARKDOWN,
        lambda _, shown: not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", shown),
    ),
    "sources": Target(readers.sources, texts(pieces.LINKS), lambda _, notes: 0 < len("".join(notes)) < 10_000),
    "plan": Target(
        lambda text: Reply(text).parsed(outputs.Planned),
        bodies([_PLAN]).map(lambda body: body.decode(errors="replace")),
        lambda _, plan: isinstance(plan, Phrase) or Reply(plan.model_dump_json()).parsed(outputs.Planned) == plan,
    ),
    "timetable": Target(
        readers.timetable,
        st.tuples(_crons.map(" ".join), st.sampled_from(_ZONES[:3] * 4 + _ZONES)),
        _has_spaced_runs,
        (Refusal,),
    ),
    "calendar": Target(
        readers.calendar,
        st.fixed_dictionaries({"cron": st.just(""), "at": _times | spoilt_texts("2027-10-31T02:30+01:00")})
        | st.fixed_dictionaries(
            {"cron": st.just("0 9 * * 1,4")},
            optional={"starts": _days, "until": _days, "every_weeks": st.integers(-1, 13)},
        ),
        lambda _, runs: runs[0] > readers.NOW and runs == sorted(set(runs)),
        (Refusal,),
    ),
    "snooze": Target(
        readers.snooze,
        st.builds("{}{} {}".format, st.sampled_from(["", "for ", "0a1b2c3d4e5f "]), st.integers(0, 400), _units)
        | spoilt_texts("0a1b2c3d4e5f until tomorrow"),
        lambda _, ends: 0 < ends - readers.NOW <= 366 * 86_400,
        (Refusal,),
    ),
    "shell line": Target(actions.calls_in, texts(pieces.SHELL), _has_its_words_again),
    "kind of action": Target(
        partial(actions.kind_of, "execute", "bash"),
        around(pieces.SHELL, "\ngit push"),
        lambda _, kind: kind in (actions.PUBLISH, actions.SCREEN),
    ),
    "agent's request": Target(
        readers.agents_request,
        values(_TOOL_CALLS),
        lambda call, action: isinstance(action.command, str) and json.dumps(action.directory)[1:-1] in json.dumps(call),
        (acp.RequestError,),
    ),
    "evidence": Target(
        lambda output: finding("test", False, output, ()).evidence,
        around(pieces.SECRETS, TOKEN).map(lambda text: text * 40),
        lambda _, evidence: len(evidence) <= MAX_EVIDENCE_CHARS and "HIDDEN" not in evidence and "\x1b" not in evidence,
    ),
}
