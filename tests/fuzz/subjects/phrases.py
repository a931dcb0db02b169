"""Fuzz targets for the patterns that find a meaning in English and Chinese words."""

from functools import partial

from hypothesis import strategies as st

from tests.fuzz.mutating import texts
from tests.fuzz.pieces import PLAIN
from tests.fuzz.subjects.target import Target
from threadcrew.domain.builds import echoes
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.schedules.time_words import names_a_time
from threadcrew.domain.task import redo_words
from threadcrew.domain.text.topics import LONGEST_TOPIC, topic_of
from threadcrew.intake.chinese_names import with_plain_names

TIMES = (
    *PLAIN,
    *("every ", "next ", "in ", "at ", "on ", "the ", "last ", "for ", "day", "friday", "weekly", "may", "1", ":", "-"),
    *("每", "下", "上", "个", "周", "三", "点", "半", "天", "后", "的", "明天", "月"),
)
TOPICS = (
    *PLAIN,
    *("please ", "open ", "a ", "new ", "room", " for ", " in ", " with ", " and ", "@writer", "writer", ",", ":"),
    *('"', "'", "**", "请", "建", "一个", "新", "群", "讨论", "为", "的", "让", "写手", "「", "」"),
)
REDOS = (
    *PLAIN,
    "redo ",
    "重做",
    "task ",
    "step ",
    " of ",
    "0a1b2c3d4e5f",
    "2",
    "٣",
    "第",
    "十",
    "二",
    "步",
    ":",
    "，",
    "`",
)
NAMES = (*PLAIN, "@", "＠", "@写手", "@写手长", "@管家", "@writer ", "写", "İ", ".", "-", "，")
ECHOES = (*PLAIN, "milk", "Milk", "İ", "ſ", "\u0345", "ι", "很好", "1", ".", "./", "#", "_", "(")
_BOTS = "writer", "写手", "写手长"


def _redo(text):
    return redo_words.parse(Message("", "1", Address("slack", "T", "C"), Author("U", ""), f"redo {text}", 0, ""))


def _is_its_topic(written, topic):
    rest = iter(" ".join(written.split()))
    return len(topic) <= LONGEST_TOPIC and all(character in rest for character in topic)


def _keeps_its_words(text, plain):
    return "".join(plain.replace("concierge", "管家").split()) == "".join(text.split())


def _freshened(given):
    echo = echoes.echoed(*given)
    return echo, echoes.with_suffix(given[0], filter(None, [echo]), "qz")


def _only_gains_its_suffix(given, result):
    echo, fresh = result
    is_lengthened = len(fresh) > len(given[0])
    return is_lengthened == bool(echo) and fresh.lower().count("qz") * 2 >= len(fresh) - len(given[0])


TARGETS = {
    "words of time": Target(
        names_a_time,
        texts(TIMES),
        lambda text, found: found == names_a_time(f" {text}\n") and names_a_time(f"{text}. Remind me."),
    ),
    "topic of a room": Target(partial(topic_of, bots=_BOTS), texts(TOPICS), _is_its_topic),
    "redo": Target(
        _redo,
        st.tuples(st.sampled_from(["", "2 ", "第十二步"]), texts(REDOS)).map("".join),
        lambda text, redo: not redo or (0 <= redo.step < 1_000 and redo.instructions in text),
    ),
    "names in Chinese": Target(
        partial(with_plain_names, known=set(_BOTS).intersection),
        texts(NAMES).map("@写手".__add__),
        _keeps_its_words,
    ),
    "echo of a check": Target(
        _freshened,
        st.tuples(texts(ECHOES), texts(ECHOES)).map(lambda pair: (pair[0], " ".join(pair))),
        _only_gains_its_suffix,
    ),
}
