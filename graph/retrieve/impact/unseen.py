"""Where callers may hide that no edge shows."""

from collections.abc import Container, Iterable, Iterator

from graph.ids import repo_of
from graph.phrasing import counted
from graph.retrieve.documents import Document
from graph.retrieve.impact.hierarchy import last_name
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.retrieve.terms import terms_of

_MOST_NAMES = 3


def hidden_callers(reading: Reading, starts: Iterable[Document], *, known: Container[str]) -> Iterator[str]:
    """Notes. A shared name joins nothing, but whoever trusts a short list must know that it may be too short."""
    functions = (each for each in starts if each.kind == "function" and not each.is_test)
    names = dict.fromkeys((repo_of(each.id), last_name(each)) for each in functions)
    for repo, name in names if len(names) <= _MOST_NAMES else ():
        corpus = reading.code(repo)
        # The last term is that of the whole name.
        terms = terms_of(name)[-1:]
        mentioning = (each for shelf in (Shelf.SYMBOL, Shelf.TEST_SYMBOL) for each in corpus.having(shelf, terms))
        if suspects := [each.id for each in mentioning if each.unresolved and each.id not in known]:
            yield (
                f"{name} may have more callers: unresolved calls lie in {counted(len(suspects), 'other symbol')} "
                f"with that word, such as {suspects[0]}"
            )
