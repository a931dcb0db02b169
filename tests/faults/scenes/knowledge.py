"""The scene of a bot whose documents change while they are being indexed and searched.

A search must give one edition of the changing document, no older than its request, or say that it has left a document
out. It must give nothing of another bot's. In the end both files of each index must cover the bot's documents.
"""

import re
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.behaviour.infra.folders import write
from tests.fakes.models import Use
from tests.faults.scenes.scene import Scene
from tests.simulation import BOTS, MODEL
from threadcrew.agents.knowledge import indexer, search  # noqa: F401  an import in a schedule may use up randomness
from threadcrew.agents.knowledge.files import KeywordFile, VectorFile
from threadcrew.agents.models.embeddings import Embedded, Embedder
from threadcrew.agents.models.request import Cause, ModelFailure
from threadcrew.domain.phrases import phrase

MOST_EDITIONS = 5
FOREIGN = "only the archivist knows"
_OUTPUT = "<tool_output>\n"


class Knowledge(Scene):
    requests = (("@librarian", ["librarian"]),)
    most_requests, bursts = 3, (1,)

    def set_up(self):
        self._folder, self._edition = Path(self.schedule.enter_context(TemporaryDirectory())), 0
        self._oldest = {}
        """By mark: the last edition that was stored before the request was written."""
        for each in (
            patch.object(Embedder, "request", self._embed),
            patch.object(search, "_opening", nullcontext()),  # functions share no process, and so no lock
            patch.dict(search._open, clear=True),
        ):
            self.schedule.enter_context(each)
        self.let_workers_sleep()
        self.crew.configure(models={"default": MODEL, "embeddings": MODEL})
        self._publish()

    def moves(self):
        return {self._publish: 5, self.schedule.wait_if_idle: 5}

    def reply(self, call, turn):
        if turn.bot == "librarian" and not call.outputs:
            return Use("search_knowledge", query="holiday")
        return None

    def breaches(self, seen):
        for turn in (turn for turn in seen.turns if _OUTPUT in turn.seen):
            editions = {int(each) for each in re.findall(r"edition(\d+)", turn.seen)}
            if FOREIGN in turn.seen:
                yield 5, f"{turn.mark} found another bot's document"
            if len(editions) > 1 or min(editions, default=MOST_EDITIONS) < self._oldest.get(turn.mark, self._edition):
                yield 9, f"{turn.mark} found the editions {sorted(editions)}"
            if not editions and "not searched" not in turn.seen.lower():
                yield 9, f"a search for {turn.mark} left a document out without a word"
        for name in ("librarian", "archivist"):
            yield from ((4, f"the index of {name} {lack}") for lack in self._lacks(name))

    @property
    def counts(self):
        searches = sum(_OUTPUT in turn.seen for turn in self.schedule.model.turns)
        return {"editions of a document": self._edition, "searches of knowledge": searches}

    def _lacks(self, name):
        store, blobs = self.crew.store, self.crew.blobs
        bot, index = store.bots.get(name), store.indexes.get(name)
        if not (index and index.keywords_for == index.vectors_for == bot.changed_at):
            yield "is out of date"
            return
        keywords, digests = KeywordFile.load(blobs, name), {each.digest for each in bot.knowledge}
        keys = {key for each in keywords.passages.values() if each.document in digests for key in each.keys}
        if digests - keywords.documents:
            yield "counts as current, and lacks a document's keywords"
        if keys - VectorFile.load(blobs, name).keys():
            yield "counts as current, and lacks a passage's vector"

    def _publish(self):
        if self._edition < MOST_EDITIONS:
            self._oldest = dict.fromkeys(self.people.requests, self._edition) | self._oldest
            self._edition += 1
            shared = {"travel.md": "Book trains through the portal."}
            own = {"librarian": f"The holiday rules, edition{self._edition}.", "archivist": f"A holiday {FOREIGN}."}
            folders = {bot: write(self._folder / bot, shared | {"leave.md": text}) for bot, text in own.items()}
            self.schedule.chat.recover()  # `apply` asks the platform, and an owner would repeat it after an error
            self.crew.configure(bots=BOTS | {bot: {"knowledge": [str(folder)]} for bot, folder in folders.items()})
            self.schedule.go_to(self.crew.clock.now)

    async def _embed(self, texts, _purpose):
        self.chaos.point("before a call for embeddings")
        if self.chaos.current and self.chaos.strikes("signal"):
            self.chaos.note("embeddings failed")
            return ModelFailure(phrase("reason.model_timeout"), Cause.UNAVAILABLE)
        return Embedded([[float(text.count(letter)) for letter in "aeiou123"] for text in texts], len(texts))
