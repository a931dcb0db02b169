"""What the fake platforms have in common, so that one test can run on each of them."""

import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tests.fakes.descriptions import violations
from tests.fakes.server import Server


@dataclass(frozen=True)
class Place:
    room: str
    thread: str | None = None


@dataclass
class Said:
    """A person's message, and the webhook body that carries it."""

    id: str
    place: Place
    body: dict
    task: str = ""
    """Where the acknowledgement names it."""


@dataclass
class Shown:
    """A message of ours."""

    id: str
    place: Place
    text: str
    """As a reader sees it."""
    markup: str
    code: list = field(default_factory=list)
    links: list = field(default_factory=list)
    fields: dict = field(default_factory=dict)
    buttons: dict = field(default_factory=dict)
    """Values by label."""
    versions: list = field(default_factory=list)
    """The texts that edits have replaced."""
    at: float = field(default_factory=time.perf_counter)

    @property
    def is_status(self):
        """Whether it is a task's checklist, open or folded."""
        return bool(re.match(r"\W*(Task|任务)\W+\w{12}\W+(\d+ of \d+ steps finished|with \S+:|已完成 |由 )", self.text))


@dataclass
class Sent:
    """A file that a person attaches."""

    name: str
    content: bytes
    media_type: str = "text/plain"
    size: int | None = None
    """As announced, if not the true one."""
    is_voice: bool = False


class FakeChat(Server):
    def __init__(self, clock=time.time):
        super().__init__()
        self.clock = clock
        self.posts = []
        self.files = []
        """The place, name and bytes of each file that we shared."""
        self.typing = []
        """The places in which we have shown that we work."""
        self.downloads = {}
        self.violations = []
        """Of the platform's published description."""
        self.calls = []
        self.ephemeral_messages = []
        """Pairs of a person and what they alone were told."""
        self.rooms = {}
        """The names of the rooms that we made and have not closed, by place."""
        self.gone = set()
        """The names of those who have left its rooms."""
        self._reactions = defaultdict(list)
        self._faults = defaultdict(list)
        self._lock = threading.RLock()

    def __exit__(self, *raised):
        super().__exit__(*raised)
        assert self.violations == [], self.violations

    def acknowledged(self, body, reply):
        """Takes the body of the 200 that a webhook got."""

    def describe(self, operation, fields):
        self.violations += [f"{operation}: {each}" for each in violations(self.name, operation, fields)]

    def fail(self, action, *faults):
        """Spoils the next calls of one of `METHODS`. A fault is "429", "500", "lost", "cut" or an error."""
        self._faults[self.METHODS[action]].extend(faults)

    def recover(self):
        """Forgets the faults that are still to come."""
        with self._lock:
            self._faults.clear()

    def texts(self, said):
        """What we said in its conversation, apart from status posts."""
        return [post.text for post in self.posts if post.place == said.place and not post.is_status]

    def showing(self, text):
        return [post for post in self.posts if text in post.text]

    def _edited(self, old, new):
        old.versions.append(old.text)
        old.text, old.markup, old.buttons = new.text, new.markup, new.buttons

    def _post(self, room, message_id):
        return next((post for post in self.posts if (post.place.room, post.id) == (room, message_id)), None)

    def statuses(self, said):
        """Every status that the message has shown, in order."""
        return [self.STATUSES[emoji] for emoji in self._reactions[said.place.room, said.id]]

    def _uncover(self, message, showing):
        """Once the newest reaction is removed, one that has stayed from before is the status again."""
        shown = self._reactions[message]
        if showing and shown[-1] not in showing:
            shown.append(next(emoji for emoji in reversed(shown) if emoji in showing))

    def method_of(self, request):
        return request.path.rpartition("/")[2]

    def respond(self, request):
        method = self.method_of(request)
        with self._lock:
            self.calls.append(method)
            fault = self._faults[method].pop(0) if self._faults[method] else None
            if fault == "cut":  # before the platform has acted
                return None
            if fault not in (None, "lost"):
                return self.failure(fault)
            response = self.call(method, request)
            return None if fault == "lost" else response
