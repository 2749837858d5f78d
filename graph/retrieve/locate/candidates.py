"""Which files and symbols of a repo are ranked at all, and which layers brought each one in."""

from collections import defaultdict
from collections.abc import Iterable

from graph.retrieve.documents import Document
from graph.retrieve.locate.clues import Clues, strongest
from graph.retrieve.locate.mentions import NAMED
from graph.retrieve.locate.report import VIEWS
from graph.retrieve.locate.signals import LAYER_OF, Layer
from graph.retrieve.locate.words import Matches
from graph.retrieve.shelves import Shelf

_BY_WORDS = {Shelf.SYMBOL: 100, Shelf.SOURCE_FILE: 30, Shelf.TEST_FILE: 3, Shelf.OTHER_FILE: 5}
_FILES_PER_SIGNAL = 8
_SYMBOLS_PER_SIGNAL = 15
_SYMBOLS_PER_FILE = 2
_SYMBOLS_PER_LIKELY_FILE = 25
_POINTERS = (*NAMED, "named_path", "named_module", "traceback", "linked_line")


class Candidates:
    def __init__(self, clues: Clues, matches: Matches) -> None:
        self._clues = clues
        self._matches = matches
        self._documents = clues.corpus.documents
        self.layers: defaultdict[str, int] = defaultdict(int)

    def enter(self, ids: Iterable[str], layer: int) -> None:
        bits, files = int(layer), self._clues.corpus.files
        for entity_id in ids:
            self.layers[entity_id] |= bits
            self.layers[files[self._documents[entity_id].path].id] |= bits

    def enter_by_words(self, limit: int) -> None:
        for shelf, count in _BY_WORDS.items():
            self.enter(self._matches.best(shelf, max(count, limit * (count > 5))), Layer.WORDS)
        for view in range(len(VIEWS)):
            self.enter(self._matches.best(Shelf.SYMBOL, _SYMBOLS_PER_SIGNAL, view), Layer.WORDS)
            self.enter(self._matches.best(Shelf.SOURCE_FILE, _FILES_PER_SIGNAL, view), Layer.WORDS)
        likely = defaultdict(float, self._matches.best(Shelf.SOURCE_FILE, _BY_WORDS[Shelf.SOURCE_FILE]))
        best_symbols = reversed(self._matches.best(Shelf.SYMBOL, _BY_WORDS[Shelf.SYMBOL]).items())
        for path, score in {self._documents[each].path: score for each, score in best_symbols}.items():
            likely[self._clues.corpus.files[path].id] += score
        self._enter_members(strongest(likely, 6), Layer.WORDS, _SYMBOLS_PER_LIKELY_FILE)

    def enter_by_clues(self) -> None:
        clues = self._clues
        for signal in list(clues.signals):
            self.enter(clues.strongest([signal], symbols=False, count=_FILES_PER_SIGNAL), LAYER_OF[signal])
            self.enter(clues.strongest([signal], symbols=True, count=_SYMBOLS_PER_SIGNAL), LAYER_OF[signal])
        named = clues.strongest([*NAMED, "base_class"], symbols=True, count=50)
        classes = [each for each in named if self._documents[each].kind == "class"][:4]
        pointed_at = clues.strongest(_POINTERS, symbols=False, count=4)
        self._enter_members([*classes, *pointed_at], Layer.CODE, _SYMBOLS_PER_LIKELY_FILE)
        voted_for = clues.strongest(["similar_commit", "changed_with_test"], symbols=False, count=3)
        self._enter_members(voted_for, Layer.COMMITS, _SYMBOLS_PER_SIGNAL)

    def chosen(self) -> tuple[list[Document], list[Document]]:
        """Files and symbols by id. A file without symbols stands in for them, since its language may have no parser."""
        for file in [each for each in self.layers if not self._documents[each].qualname]:
            self._enter_members([file], self.layers[file], _SYMBOLS_PER_FILE)
        documents = [self._documents[each] for each in sorted(self.layers)]
        parsed = self._clues.corpus.symbols_by_path
        files = [each for each in documents if not each.qualname]
        return files, [each for each in documents if each.qualname or each.path not in parsed]

    def _enter_members(self, owners: Iterable[str], layer: int, count: int) -> None:
        for owner in owners:
            self.enter(self._matches.best_members(self._documents[owner], count), layer)
