"""The scene in which each request after the first quotes a message of Bob's that never reached us.

A bot must see the words that its request quotes, even where the event has only their id and the look-up fails.
"""

from tests.faults.scenes.scene import Scene


class Quotes(Scene):
    conversations, bursts = 1, (1,)
    platform_calls = ("post", "look", "complete", "complete", "complete")

    def set_up(self):
        self._quoted = {}

    def moves(self):
        return {self.schedule.spoil_a_platform_call: 5, self.schedule.ask: 0, self._quote: 6}

    def breaches(self, seen):
        for turn in seen.turns:
            if (words := self._quoted.get(turn.mark)) and words not in turn.seen:
                yield 9, f"{turn.bot} worked on {turn.mark} without the words that it quotes"

    @property
    def counts(self):
        return {"requests that quote": len(self._quoted)}

    def _quote(self):
        if (number := len(self.people.requests)) < self.most_requests:
            quoted = self.chat.say(words := f"bobword{number}", "bob", mention=False)
            asked = self.people.ask("@writer", ["writer"], number, self.attachments, quoting=quoted)
            self._quoted[asked.mark] = words
