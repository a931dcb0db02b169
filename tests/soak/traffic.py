"""Generates a soak's traffic: people write on all platforms without waiting, and the platforms redeliver."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

import httpx

from tests.fakes.chat import Sent
from tests.fakes.web import WebClient
from tests.soak.tally import enclosure, numbers_answered, request
from tests.stack import until
from threadcrew_infra.api import Api

PER_CONVERSATION, ACTIVE, IN_FLIGHT = 20, 8, 5
REDELIVERED = 0.05
FILE_EVERY, TAKING_FILES = 5, ("slack", "telegram", "discord")
"""The other platforms take a file only apart from its text, or only in a direct chat."""
PATIENCE_S = 300
BURST, HINTED = "bursts with one answer", "messages taken as hints"
KINDS = ("sent before the last was answered", "redelivered at the same moment", "redelivered later", "sent with a file")


class Traffic:
    def __init__(self, stack, messages, seed, happened):
        self._stack, self._messages, self._seed, self._happened = stack, messages, seed, happened
        self._api = Api(stack.url, token := (stack.folder / ".threadcrew/owner-token").read_text().strip())
        room = next(room for room in self._api.call("GET", "/rooms")["rooms"] if room["kind"] == "own")
        self._room, self._version = room["id"], room["version"]
        self.chats = *stack.chats, WebClient(stack.request, token, self._room)
        self.conversations = max(messages // PER_CONVERSATION, len(self.chats))
        self.sent, self.answered, self.with_files = {}, set(), set()
        self._gateway, self._last_on_gateway = threading.Lock(), None
        self._is_over = False

    @contextmanager
    def flowing(self):
        """Yields a future for each conversation."""
        with ThreadPoolExecutor(ACTIVE) as threads:
            try:
                yield [threads.submit(self._converse, index) for index in range(self.conversations)]
            finally:
                self._is_over = True
                threads.shutdown(cancel_futures=True)

    def read_answers(self):
        """Only to pace the writers. The tally reads everything afresh."""
        texts = [post.text for chat in self.chats[:-1] for post in list(chat.posts)]
        changes = self._api.call("GET", f"/rooms/{self._room}/changes", params={"after": self._version})
        self._version = changes["version"]
        texts += [message["text"] for message in changes["messages"]]
        self.answered.update(*map(numbers_answered, texts))

    @contextmanager
    def discord_silent(self):
        """What is said while no listener is connected never reaches us, so that is no test of ours."""
        with self._gateway:
            if said := self._last_on_gateway:
                self._wait(lambda: self.read_answers() or self._stack.discord.statuses(said))  # the others write on
            yield

    def _converse(self, index):
        chat, random = self.chats[index % len(self.chats)], Random(f"{self._seed}:{index}")
        numbers, history = range(index, self._messages, self.conversations), []
        for turn, number in enumerate(numbers):
            if turn >= IN_FLIGHT:
                self._await_answer(numbers[turn - IN_FLIGHT])
            files = self._files(number) if chat.name in TAKING_FILES and turn % FILE_EVERY == 1 else {}
            history.append(said := chat.say(request(number), after=history[0] if history else None, **files))
            self.sent[number] = chat.name, said.place
            if random.random() < REDELIVERED:
                with ThreadPoolExecutor(2) as threads:
                    list(threads.map(self._deliver, [chat] * 2, [said] * 2))
                self._happened.append("redelivered at the same moment")
            else:
                self._deliver(chat, said)
            if turn and numbers[turn - 1] not in self.answered:
                self._happened.append("sent before the last was answered")
            if random.random() < REDELIVERED:
                self._deliver(chat, random.choice(history))
                self._happened.append("redelivered later")
        self._await_answer(numbers[-1])

    def _files(self, number):
        self.with_files.add(number)
        self._happened.append("sent with a file")
        return {"files": [Sent(f"{number}.txt", enclosure(number).encode())]}

    def _deliver(self, chat, said):
        if chat is self._stack.discord:
            with self._gateway:
                self._stack.deliver(chat, said)
                self._last_on_gateway = self._last_on_gateway if chat.statuses(said) else said
        else:
            until(lambda: self._is_over or self._offer(chat, said), PATIENCE_S, every=1)

    def _offer(self, chat, said):
        with suppress(httpx.TransportError):
            status, reply = self._stack.request(*chat.webhook(said.body))
            if status == 200:
                return True
            assert status >= 500 or (status, chat.name) == (429, "web"), f"{chat.name} got {status}: {reply}"
        self._happened.append("retried after a 5xx, the web chat's 429, or no response")
        return False

    def _await_answer(self, number):
        self._wait(lambda: number in self.answered)

    def _wait(self, holds):
        """Giving up is no error: the tally will find what is missing."""
        deadline = time.monotonic() + PATIENCE_S
        until(lambda: holds() or self._is_over or time.monotonic() > deadline, 2 * PATIENCE_S, every=0.2)
