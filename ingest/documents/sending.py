"""Reads documents for `ingest`, and batches them into uploads for the service."""

from collections.abc import Iterator, Sequence

from graph.model.documents import DocumentUpload, SentDocument
from graph.model.extraction import MAX_EXTRACTIONS, MAX_SOURCE_CHARS
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import Skip, decode

_ENDINGS = (".md", ".markdown", ".mdx", ".rst")
_UPLOAD_CHARS = 1_000_000


def _uploads(contents: Sequence[Content], _: ReadOptions) -> Iterator[Upload | Skipped]:
    batch: list[SentDocument] = []
    for content in {each.source: each for each in contents}.values():
        text = decode(content.data)
        if isinstance(text, Skip):
            yield Skipped(path=content.name, reason=text.reason)
        elif len(text) > MAX_SOURCE_CHARS:
            yield Skipped(path=content.name, reason=f"it has more than {MAX_SOURCE_CHARS:,} characters; split it")
        else:
            if len(batch) == MAX_EXTRACTIONS or sum(len(each.text) for each in batch) > _UPLOAD_CHARS:
                yield Upload("ingest/documents", DocumentUpload(documents=batch))
                batch = []
            batch.append(SentDocument(name=content.source, text=text))
    if batch:
        yield Upload("ingest/documents", DocumentUpload(documents=batch))


DOCUMENTS = Reader("document", _ENDINGS, lambda content: content.name.lower().endswith(_ENDINGS), _uploads)
