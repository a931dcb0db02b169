"""The scene in which requests contend for one conversation's turn, and old dispatches arrive again.

No request may lose its place, or overtake an earlier one.
"""

from tests.faults.scenes.scene import Scene
from threadcrew.domain.task.effects import Dispatch, StartInWorker


class Queue(Scene):
    requests = ("@writer", ["writer"]), ("@concierge", ["concierge"])
    most_requests, conversations = 7, 1
    bursts = (1, 1, 2, 3)

    def set_up(self):
        self._breaches = []

    def moves(self):
        pace = {self.schedule.ask: 150, self.schedule.wait_if_idle: 10, self.people.command: 0, self.people.press: 0}
        return pace | {self._dispatch_again: 30, self._look_at_the_queue: 30}

    def breaches(self, seen):
        return self._breaches

    def _dispatch_again(self):
        """One of an unfinished task's, however old."""
        active = [task.id for task in self._tasks().values() if task.active]
        dispatches = (each for each in self.crew.sent if isinstance(each, Dispatch | StartInWorker))
        if sent := [each for each in dispatches if each.task in active]:
            self.chaos.note("signal doubled", signal := self.chance.choice(sent))
            self.crew.signals.append(signal)

    def _look_at_the_queue(self):
        tasks = {request: task for request, task in self._tasks().items() if task.active}
        for request, task in tasks.items():
            conversation = self.crew.store.conversations.get(task.address.conversation)
            if task.id not in [place.task for place in (conversation.turn, *conversation.queue) if place]:
                self._breaches.append((4, f"{request.mark} has lost its place in the queue"))
            has_begun = task.state == "running" and not task.features.offer  # a hint runs only to be offered
            if has_begun and any(tasks.get(earlier, task).id != task.id for earlier in request.follows):
                self._breaches.append((4, f"{request.mark} has overtaken an earlier request"))

    def _tasks(self):
        return {request: task for request in self.people.requests.values() if (task := self.crew.task(request.said))}
