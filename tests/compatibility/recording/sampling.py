"""Chooses few and small samples that together show as much of the format as was written."""

import msgspec

from tests.compatibility import formats
from tests.compatibility.kinds import TYPES
from threadcrew.domain.phrases import Phrase

_LINE_OVERHEAD = 300


class Sampler:
    def __init__(self):
        self._features = {feature.path: feature for feature in formats.declared(TYPES)}
        self._shown = set()
        self._phrases = {}

    def take(self, kind, body):
        """Counts a record that is kept in any case."""
        self._shown |= self._features_of(kind, body)

    def choose(self, written):
        """A greedy set cover: each next sample shows the most that is new, for its size."""
        smallest = {}
        distinct = {(each.kind, each.body): each for each in written}
        for each in sorted(distinct.values(), key=lambda each: (len(each.body), each.kind, each.body)):
            smallest.setdefault(self._features_of(each.kind, each.body), each)

        def worth(features):
            return len(features - self._shown) / (len(smallest[features].body) + _LINE_OVERHEAD)

        chosen = []
        while worth(best := max(smallest, key=worth)):
            chosen.append(smallest[best])
            self._shown |= best
        return sorted(chosen, key=lambda each: (each.kind, each.body))

    def fields(self):
        """Each field, member and choice once, by its first path, and whether a sample has it."""
        first = {feature.identity: feature for feature in reversed(self._features.values())}
        return [
            {"path": path, **details} | ({} if identity in self._shown else {"sampled": False})
            for path, identity, details in sorted(first.values(), key=lambda feature: feature.path)
        ]

    def phrases(self):
        """One for each text and set of values that any record had, whether it was chosen or not."""
        phrases = (phrase for _, phrase in sorted(self._phrases.items()))
        return [phrase for phrase in phrases if not formats.fault_in_wording(phrase)]  # a test may have made one up

    def _features_of(self, kind, body):
        parts = list(formats.walk(kind, msgspec.json.decode(body, type=TYPES[kind])))
        for _, part in parts:
            if isinstance(part, Phrase):
                self._phrases.setdefault((part.key, *sorted(part.values)), part)
        paths = {kind, *(path for path, _ in parts)} & self._features.keys()
        return frozenset(self._features[path].identity for path in paths)
