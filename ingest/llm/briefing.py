"""The service's side of the commands that call a model. The service never calls one, and never learns its key."""

from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.llm import Briefing, BriefingRequest, Mention
from graph.model.records import Statement
from graph.query.context import ReadContext
from graph.query.excerpts import shortened
from graph.query.recall.anchors import named, resembling
from graph.query.statement_text import with_limits
from graph.store.erasures import known_erasures
from graph.text.hashing import digest
from ingest.sources.intake import scope_of
from ingest.study.commands import context_of

_MOST_NAMED = 10
_MOST_MENTIONS = 20


def briefing(writer: Writer, caller: Caller, request: BriefingRequest) -> Briefing:
    """The sentence is about to be sent to a model, so it must hold nothing that was erased."""
    repo = scope_of(writer, caller, request.repo, request.checkout)
    caller.require("reader", [repo])
    writer.refuse_erased(request)
    context = context_of(writer, caller, repo)
    salts = sorted(each.salt for each in known_erasures(context.store.database))
    return Briefing(
        repo=repo,
        revision=context.view.revision,
        ontology=context.knowledge.ontology(),
        erasures=digest(*salts) if salts else "",
        mentions=_mentions(context, request.sentence) if request.sentence else [],
    )


def _mentions(context: ReadContext, sentence: str) -> list[Mention]:
    knowledge = context.knowledge
    things = [each.document.id for each in named(context, sentence)][:_MOST_NAMED]
    alike = [each.document.id for each in resembling(context, sentence, vectors=True) if each.anchors]
    about = [each.id for thing in things for each in knowledge.under(thing, Statement)]
    found = []
    for document in filter(None, map(context.document, dict.fromkeys([*things, *alike, *about]))):
        record = knowledge.get(document.id)
        if record is None or record.is_live:
            text = (
                shortened(with_limits(record), 600) if record else document.qualname or document.path or document.name
            )
            found.append(Mention(id=document.id, kind=document.kind, text=text))
    return found[:_MOST_MENTIONS]
