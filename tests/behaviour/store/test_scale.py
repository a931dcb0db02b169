"""What an answer reads and writes does not depend on how much else the deployment holds."""

import re
from fnmatch import fnmatchcase

import pytest

from tests.bench.scale import QUESTIONS, Size, answer, fill, metered_simulation
from tests.fakes.iam import RESOURCES
from tests.fakes.web import WebClient
from threadcrew.domain.usage import month_of

SMALL = Size(messages=1100, tasks=20, rooms=4)
"""Its long conversation has more than the most that an answer reads of one."""
PEOPLE = ("alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi")


@pytest.fixture
def crew():
    return metered_simulation()


@pytest.fixture
def written(crew, monkeypatch):
    """Gives the keys that an action writes in transactions, and those that it adds to."""

    def by(action, *arguments, **details):
        committed, added, add = set(), set(), crew.table.add
        with monkeypatch.context() as patch:
            patch.setattr(crew.table, "after_write", lambda writes: committed.update(write.key for write in writes))
            patch.setattr(crew.table, "add", lambda key, counts: added.add(key) or add(key, counts))
            action(*arguments, **details)
        assert committed
        assert added
        return committed, added

    crew.price = 0.001
    crew.configure(limits={"monthly_dollars": 100})
    return by


def test_an_answer_reads_little_more_at_ten_times_the_size(crew, platform, telegram, monkeypatch):
    def reads(size):
        said = fill(crew, platform, telegram, size, long_conversation=size.messages * 9 // 10)
        with monkeypatch.context() as patch:
            for walk in ("overdue", "listed", "keys"):
                patch.setattr(crew.table, walk, lambda *_, walk=walk: pytest.fail(f"an answer went through `{walk}`"))
            return [
                answer(crew, platform, question, after) for question in QUESTIONS.values() for after in (None, said)
            ]

    for usual, tenfold in zip(reads(SMALL), reads(SMALL.times(10)), strict=True):
        assert tenfold["units"] <= 1.2 * usual["units"]
        assert tenfold["items"] <= 1.2 * usual["items"]


def test_the_concierge_reads_the_cards_again_only_once_one_has_changed(crew, slack, telegram):
    fill(crew, slack, telegram, SMALL._replace(bots=30), long_conversation=0)
    assert answer(crew, slack, QUESTIONS["@bot"])["cards"] < 10
    assert answer(crew, slack, QUESTIONS["concierge"])["cards"] == 0
    crew.configure(bots={f"new-{n}": {} for n in range(30)})
    assert [answer(crew, slack, QUESTIONS["concierge"])["cards"] for _ in range(2)] == [30, 0]


def test_however_many_bots_there_are_the_concierge_is_shown_the_rooms_own_and_those_that_were_added(crew, slack):
    def shown():
        crew.clock.now += 60
        crew.tell(slack, QUESTIONS["concierge"])
        return set(re.findall(r"\b(?:zoe|zed|far-\d+)\b", crew.model.last("concierge").user))

    room = crew.task(crew.tell(slack, "hello")).scope.room
    few = crew.model.last("concierge")
    others = {f"{kind}-{n}": {"rooms": rooms} for n in range(40) for kind, rooms in (("all", None), ("far", ["C0FAR"]))}
    others = {name: bot | {"card": "Knits scarves. " * 9} for name, bot in others.items()}
    bots = others | {"zoe": {"rooms": [room]}, "zed": {"rooms": ["C0FAR"]}}
    crew.configure(bots=bots, slack=slack.config | {"owners": ["U0ALICE"]})
    assert "find_bots" not in few.tools
    assert shown() == {"zoe"}
    assert "find_bots" in crew.model.last("concierge").tools
    crew.tell(slack, "bots add zed")
    assert shown() == {"zoe", "zed"}
    crew.configure(bots=bots | {"zoe": {"rooms": ["C0FAR"]}})
    assert shown() == {"zed"}
    crew.configure(bots={})
    assert [key for key in crew.table.rows if key.sort.startswith("RACK#")] == []


def test_a_second_delivery_attempts_no_transaction(crew, slack, monkeypatch):
    said, attempts, write = crew.tell(slack, "hello"), [], crew.table.write
    monkeypatch.setattr(crew.table, "write", lambda writes: attempts.append(len(writes)) or write(writes))
    assert crew.deliver(slack, said) == 200
    assert attempts == [1], "only its audit event"


def test_no_role_may_scan_the_table():
    def actions(node):
        if isinstance(node, dict) and node.get("Effect") == "Allow":
            return node["Action"] if isinstance(node["Action"], list) else [node["Action"]]
        children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return [action for child in children for action in actions(child)]

    def allows(wanted):
        return any(fnmatchcase(wanted.lower(), action.lower()) for action in actions(RESOURCES))

    assert allows("dynamodb:Query")
    assert not allows("dynamodb:Scan")
    assert not allows("dynamodb:PartiQLSelect")


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_two_conversations_write_no_common_item_in_a_transaction(crew, platform, written, question):
    """The threads of a web room share its record, so there the other conversation is in another room."""
    other = WebClient(crew.request, crew.sign_up("bob"), "bob") if platform.name == "web" else platform
    (one, _), (another, _) = (written(crew.tell, each, question) for each in (platform, other))
    assert one & another == set()


def test_no_partition_is_written_by_every_answer(crew, slack, written):
    answers = [written(crew.tell, slack, "hello", name, room=f"D0{name.upper()}") for name in PEOPLE]
    assert set.intersection(*({key.partition for key in committed | added} for committed, added in answers)) == set()
    month = month_of(crew.clock())
    assert crew.store.usage.of_month(month).microdollars == 1000 * len(PEOPLE)
    assert [line.person for line in crew.store.usage.lines(month)] == [f"slack:U0{name.upper()}" for name in PEOPLE]
