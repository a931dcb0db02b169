import pytest

from tests.behaviour.features.hosts.program import Program
from tests.fakes.host import FakeHost
from tests.simulation import BOTS
from threadcrew.domain.bots.bot import Bot, BotVersion, Contents, Material
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Author
from threadcrew.domain.task.origins import Origin
from threadcrew.tasks import bot_versions
from threadcrew.tasks.commits import commit


@pytest.fixture
def configure(crew):
    """`coder` and `tester` run on the host `laptop`."""

    def configure(coder=None, **sections):
        hosted = {"coder": {"host": "laptop", "roles": ["member"], "instructions": "Be the coder."} | (coder or {})}
        crew.configure(bots=BOTS | hosted | {"tester": {"host": "laptop", "roles": ["member"]}}, **sections)

    configure(limits={"waiting_per_author": 10})
    return configure


@pytest.fixture
def away(crew, configure):
    """A host that is paired, and not connected."""
    host = FakeHost(crew)
    assert host.pair()[0] == 200
    return host


@pytest.fixture
def host(away):
    away.connect()
    return away


@pytest.fixture
def program(host, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Program(host, tmp_path)


@pytest.fixture
def publish(crew, host):
    """Puts a bot on the host as the console does. A skill is given as its files, a document as its text."""
    host.takes_bots = True
    host.sync()

    def publish(name="scout", skills=(), knowledge=(), serial="first", replacing=None):
        def work(transaction):
            def stored(name, files):
                transaction.also(lambda batch: batch.put_contents(Contents(files)))
                return Material(name, Contents(files).digest, f"ABOUT-{name}")

            bot = Bot(name, f"Be the {name}.", skills=tuple(stored(each, skills[each]) for each in skills))
            bot = bot.replace(knowledge=tuple(stored(each, {each: knowledge[each]}) for each in knowledge))
            card = Card(name, host="laptop", roles=("member",), origin=Origin(serial, Author("olga", "Olga")))
            return bot_versions.publish(transaction, BotVersion(bot, replacing.card if replacing else card))

        return commit(crew.deployment, work)[0]

    return publish
