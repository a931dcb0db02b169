"""The base class of scenes. A scene adds its own set-up, requests, moves and checks to a schedule."""

from unittest.mock import patch


class Scene:
    requests = (("@writer", ["writer"]),)
    """What Alice may ask for: the words that address it, and the bots that then answer."""
    most_requests, conversations = 4, 2
    bursts = (1, 1, 1, 2)
    """How many messages Alice may send at once."""
    has_files = False
    """Whether Alice attaches any."""
    platform_calls = ("post", "post", "react", "edit", "look", "member", "keys")
    """Those that may be spoilt."""

    def __init__(self, schedule):
        self.schedule, self.crew, self.chat = schedule, schedule.crew, schedule.chat
        self.people, self.chaos, self.chance = schedule.people, schedule.chaos, schedule.chaos.chance
        self.host = None
        self.set_aside = set()
        """Pairs of a task's id, and the mark of a hint that its model has asked to set aside."""
        self.set_up()

    def set_up(self):
        """Nothing fails yet."""

    def let_workers_sleep(self):
        """A model function that polls the table lets the others run meanwhile, and starts no thread for that."""

        async def inline(function, *arguments, **named):
            return function(*arguments, **named)

        self.schedule.enter_context(patch("asyncio.to_thread", inline))
        self.crew.roles["model"].deployment.sleep = lambda seconds: self.chaos.sleep(max(seconds, 2))

    def moves(self):
        """Further ones, or other weights."""
        return {}

    def ready(self):
        """Invocations that its own actors could start now, each with the way to take it off its list."""
        return self.host.ready() if self.host else ()

    def attachments(self, mark):
        return []

    def reply(self, call, turn):
        """The model's, where it is not the usual one."""

    def reply_unasked(self, call, dispatch):
        """The same, for what none of Alice's messages has asked."""
        raise AssertionError(f"nobody has asked {call.bot}")

    @property
    def counts(self):
        """Of what came about in spite of the faults."""
        return {}

    @property
    def is_at_rest(self):
        return True

    def breaches(self, seen):
        """Pairs of a guarantee's number, and how it was broken."""
        return ()
