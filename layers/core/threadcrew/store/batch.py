from threadcrew.store.writing.alarms import AlarmWrites
from threadcrew.store.writing.bots import BotWrites
from threadcrew.store.writing.files import FileWrites
from threadcrew.store.writing.outboxes import OutboxWrites
from threadcrew.store.writing.peers import PeerWrites
from threadcrew.store.writing.people import PeopleWrites
from threadcrew.store.writing.rooms import RoomWrites
from threadcrew.store.writing.tasks import TaskWrites


class Batch(AlarmWrites, BotWrites, FileWrites, OutboxWrites, PeerWrites, PeopleWrites, RoomWrites, TaskWrites):
    """One transaction, which may write records of any kind."""
