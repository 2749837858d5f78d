"""Updates the statements that were extracted from a source (a document, chat or skill) when the source changes."""

from collections.abc import Iterator, Sequence
from itertools import count

from graph.errors import BadInput, Forbidden, NotFound
from graph.govern import proposals
from graph.govern.changes import Changes
from graph.govern.contradictions import close_settled
from graph.govern.dependants import NO_LONGER_STATED, flag, flag_referrers, flags_of, reassess
from graph.govern.planning import Planner, adding
from graph.model.access import personal_scope
from graph.model.extraction import Body, Extraction, Finding
from graph.model.govern import ProposeRequest
from graph.model.ids import file_id, is_chat_id, proposal_key
from graph.model.index import FindingCounts, Skipped
from graph.model.operations import Operation, Revise, Supersede
from graph.model.origins import Chat, Document, Extracted, Skill, Source, Yield, extractor_key, source_id, yields_key
from graph.model.parts import ClaimBody, ConceptBody, RelationBody, Stated, with_refs
from graph.model.records import Proposal, Record, Statement
from graph.query.chats import own_chat_id
from graph.text.hashing import digest
from graph.text.terms import count_terms

_SOURCES: dict[str, type[Source]] = {"document": Document, "chat": Chat, "skill": Skill}
_SAME_WORDS = 0.6


class SourceUpdater:
    """Compares an extractor's findings with its earlier ones, and adds, proposes or ends statements.

    A statement's id is a hash of its content, so sources that agree share it, and a retraction applies to all of them.
    An accepted finding skips review only with `vouched`.
    """

    def __init__(self, changes: Changes, scope: str, *, vouched: bool) -> None:
        self._changes = changes
        self._scope = scope
        self._vouched = vouched
        self._is_reviewed = False
        self._chats: set[str] = set()
        self.counts = FindingCounts()
        self.skipped: list[Skipped] = []

    def take(self, extractions: Sequence[Extraction], *, is_reviewed: bool = False) -> None:
        """Applies the extractions. Removals go first, so that a concept can move to another source with its name.

        `is_reviewed` says that people approved the findings field by field, so they may block and have checks.
        """
        self._is_reviewed = is_reviewed
        self._chats = {each.name for each in extractions if each.kind == "chat"}
        stored = [(each, self._open(each)) for each in extractions]
        wanted = {self._content_hash(each.statement) for extraction in extractions for each in extraction.findings}
        for extraction, earlier in stored:
            keys = {each.key for each in extraction.findings}
            self._release(extraction.name, extraction.extractor, earlier.keys() - keys, keep=wanted)
        for extraction, earlier in stored:
            self._extracted(extraction, earlier)
        close_settled(self._changes)

    def files_read_by(self, extractor: str) -> Iterator[Source]:
        return (each for each in self._changes.under(extractor_key(self._scope, extractor), Source) if each.is_live)

    def forget(self, name: str, extractor: str) -> None:
        """Ends the findings of a deleted file. Call it after `take`, so that those which moved elsewhere stay."""
        if (source := self._source(name)) and (extracted := source.harvests.get(extractor)):
            self._release(name, extractor, set(extracted.yields), keep=set())
            rest = {key: each for key, each in source.harvests.items() if key != extractor}
            standing = {} if rest else {"status": "superseded", "status_reason": "the file is gone"}
            self._changes.update(source, direct=True, harvests=rest, **standing)

    def _source_id(self, name: str) -> str:
        if name not in self._chats:
            return source_id(self._scope, name)
        return own_chat_id(
            self._changes.visible.knowledge, scope=self._scope, user=self._changes.caller.user, name=name
        )

    def _source(self, name: str) -> Source | None:
        record = self._changes.get(self._source_id(name))
        return record if isinstance(record, Source) else None

    def _open(self, extraction: Extraction) -> dict[str, Yield]:
        """Stores the source, so that quotes can be found in it, and returns what it yielded before."""
        name, known = extraction.name, self._source(extraction.name)
        if isinstance(known, Chat) and name not in self._chats:
            raise BadInput(f"{name} is the name of a chat; give this source another")
        if known and known.is_withdrawn:
            self.skipped.append(Skipped(path=name, reason=f"it was retracted; see `lorebase history {known.id}`"))
            return {}
        file = self._changes.code.document(file_id(self._scope, name))
        if extraction.text is None and file is None:
            raise BadInput(f"{name} comes without text, and is no indexed file of {self._scope}")
        if extraction.text is not None and file and known and known.is_live and known.text is None:
            raise BadInput(f"{self._scope} has a file {name}, which `lorebase index` reads; commit the change instead")
        earlier = known.harvests.get(extraction.extractor) if known else None
        read = file.text_hash if file and extraction.text is None else digest(extraction.text)
        extracted = Extracted(version=extraction.version, read=read)
        if earlier:
            refused = {key: each.id for key, each in earlier.yields.items() if self._is_turned_down(each.id)}
            extracted.yields, extracted.turned_down = earlier.yields, earlier.turned_down | refused
        kind = known.label.lower() if known else extraction.kind
        fields: dict[str, object] = {
            "form": kind,
            "id": self._source_id(name),
            "scopes": [self._scope],
            "scope": self._scope,
            "name": name,
            "heading": extraction.title or (known and known.heading),
            "text": extraction.text,
            "harvests": {**(known.harvests if known else {}), extraction.extractor: extracted},
        }
        if is_chat_id(self._source_id(name)):
            author = self._changes.caller.user
            fields |= {"author": author, "scopes": [self._scope, personal_scope(author)]}
        self._changes.put(_SOURCES[kind].model_validate(fields), direct=True)
        return extracted.yields

    def _set_yields(self, name: str, extractor: str, yields: dict[str, Yield]) -> None:
        source = self._source(name)
        assert source is not None
        extracted = source.harvests[extractor].model_copy(update={"yields": yields})
        self._changes.update(source, direct=True, harvests={**source.harvests, extractor: extracted})

    def _release(self, name: str, extractor: str, keys: set[str], *, keep: set[str]) -> None:
        if keys and (source := self._source(name)):
            yields = source.harvests[extractor].yields
            self._set_yields(name, extractor, {key: each for key, each in yields.items() if key not in keys})
            for each in (yields[key] for key in sorted(keys) if yields[key].said not in keep):
                self._end_or_flag(each)

    def _extracted(self, extraction: Extraction, earlier: dict[str, Yield]) -> None:
        source = self._source(extraction.name)
        if source is None or source.status == "retracted":
            return
        yields: dict[str, Yield] = {}
        for finding in extraction.findings:
            try:
                if finding.key in yields:
                    raise BadInput("an earlier finding has the same key")
                yields[finding.key] = self._settle(extraction, finding, earlier.get(finding.key), yields)
            except (BadInput, NotFound, Forbidden) as refusal:
                self.counts.refused += 1
                self.skipped.append(Skipped(path=extraction.name, reason=f"{finding.key[:80]}: {refusal}"))
        self._set_yields(extraction.name, extraction.extractor, yields)
        for key in (each.key for each in extraction.findings if each.key in earlier):
            self._end_or_flag(earlier[key])

    def _settle(self, extraction: Extraction, finding: Finding, old: Yield | None, local: dict[str, Yield]) -> Yield:
        """Stores one finding as a statement or a proposal, unless it is known or was turned down."""
        body = self._placed(extraction, finding.statement, local)
        said = self._content_hash(body)
        accepted = finding.accepted and self._vouched and (self._is_reviewed or not _needs_reviewer(body))
        accepted = accepted and not self._rewords_refused(extraction, finding, self._id_for(body, said))
        quoted = digest(*((each.source, each.quote, each.note) for each in body.evidence))
        # A reviewer may have superseded it. While the source says the same, that stands.
        is_same = old is not None and old.said == said and not (old.ended and not finding.ended and not accepted)
        in_force = accepted and not finding.ended
        new = Yield(
            id=old.id if old and is_same and self._is_known(old.id) else self._id_for(body, said, revive=in_force),
            said=said,
            quoted=quoted,
            accepted=accepted,
            ended=bool(finding.ended),
        )
        statement, proposal = self._statement(new.id), self._changes.get(proposal_key(new.id))
        if self._is_turned_down(new.id):
            self.counts.turned_down += 1
        elif (
            statement
            and in_force
            and (_has_lost_its_source(statement) or (old and old.ended and not statement.is_live))
        ):
            self._revive(statement, self._operation(body, old, extraction), body)
        elif statement:
            self.counts.unchanged += 1
            if not finding.ended:
                self._unflag(statement)
            if accepted and statement.is_live and (old.quoted != quoted if old else self._is_orphan(statement)):
                self._apply(Revise(op="revise", id=new.id, evidence=body.evidence), new.id)
        elif accepted:
            self._apply(self._operation(body, old, extraction), new.id)
            self._withdraw(proposal, "its source was accepted")
            self.counts.asserted += 1
        elif finding.ended:
            self._withdraw(proposal, finding.ended)
        elif proposal and (old.quoted == quoted if old else not self._is_orphan(proposal, new.id)):
            self.counts.unchanged += 1
        else:
            self._propose(self._operation(body, old, extraction), new.id, extraction)
        if accepted:
            self._supersede_replaced(extraction, finding, new.id)
        return new

    def _placed(self, extraction: Extraction, body: Body, local: dict[str, Yield]) -> Body:
        """The body with its default scope and evidence source filled in, and its `$key` references resolved."""
        name = extraction.name
        here = file_id(self._scope, name) if extraction.text is None else self._source_id(name)
        evidence = [each.model_copy(update={"source": each.source or here}) for each in body.evidence]
        body = body.model_copy(update={"evidence": evidence, "scope": body.scope or self._scope})
        return with_refs(body, lambda ref: local[ref[1:]].id if ref[0] == "$" and ref[1:] in local else ref)

    def _content_hash(self, body: Body) -> str:
        return digest(
            self._scope, body.model_dump_json(exclude={"evidence", "scope", "asked_as"}, exclude_defaults=True)
        )

    def _id_for(self, body: Body, said: str, *, revive: bool = False) -> str:
        """The first id for this content that is not superseded. With `revive`, the last that its source ended."""
        form = "claim" if isinstance(body, ClaimBody) else "concept" if isinstance(body, ConceptBody) else "relation"
        last = None
        for turn in count():
            known = self._standing(statement_id := f"{form}-{digest(said, turn)[:12]}")
            if known is None or known.status != "superseded":
                break
            last = known
        return last.id if revive and known is None and last and _has_lost_its_source(last) else statement_id

    def _statement(self, statement_id: str) -> Statement | None:
        """The stored statement. One whose creation was undone counts as absent."""
        record = self._changes.get(statement_id)
        return record if isinstance(record, Statement) and not record.is_undone else None

    def _revive(self, statement: Statement, operation: Operation, body: Body) -> None:
        """Restores a statement with its id, its reviewers' additions and its dependants."""
        if isinstance(operation, Supersede) and (replaced := self._changes.get(operation.id)):
            self._end(replaced, NO_LONGER_STATED)
        trial = self._changes.nested()
        flags = [each for each in statement.flags if each.reason != NO_LONGER_STATED]
        trial.update(statement, direct=True, status="active", status_reason=None, flags=flags)
        self._apply(Revise(op="revise", id=statement.id, evidence=body.evidence), statement.id, trial)
        self.counts.asserted += 1

    def _unflag(self, statement: Statement) -> None:
        flags = flags_of(self._changes, statement)
        if statement.is_live and (rest := [each for each in flags if each.reason != NO_LONGER_STATED]) != flags:
            self._changes.update(statement, direct=True, flags=rest)
            reassess(self._changes, [statement.id])

    def _standing(self, statement_id: str) -> Record | None:
        return self._statement(statement_id) or self._changes.get(proposal_key(statement_id))

    def _is_turned_down(self, statement_id: str) -> bool:
        records = map(self._changes.get, (statement_id, proposal_key(statement_id)))
        return any(each and each.is_withdrawn for each in records)

    def _rewords_refused(self, extraction: Extraction, finding: Finding, statement_id: str) -> bool:
        """Whether the finding rewords one that a reviewer turned down. It must not skip review then."""
        source = self._source(extraction.name)
        refused = source.harvests[extraction.extractor].turned_down if source else {}
        if not refused or self._statement(statement_id):
            return False
        words = _quoted_words(finding.statement)
        for key, record in ((key, self._standing(each)) for key, each in refused.items() if self._is_turned_down(each)):
            theirs = _quoted_words(record) if isinstance(record, Statement) else set()
            if key == finding.key or len(words & theirs) > _SAME_WORDS * len(words | theirs):
                return True
        return False

    def _is_known(self, statement_id: str) -> bool:
        known = self._standing(statement_id)
        return known is not None and not (isinstance(known, Proposal) and known.status == "superseded")

    def _holders(self, statement_id: str) -> list[Source]:
        return [each for each in self._changes.under(yields_key(statement_id), Source) if each.is_live]

    def _is_orphan(self, record: Record, statement_id: str | None = None) -> bool:
        """Whether no existing source yields the statement any longer."""
        holders = self._holders(statement_id or record.id)
        return not any(each.text or self._changes.code.document(file_id(self._scope, each.name)) for each in holders)

    def _operation(self, body: Body, old: Yield | None, extraction: Extraction) -> Operation:
        earlier = self._standing(old.id) if old else None
        if isinstance(earlier, Proposal) and isinstance(waiting := earlier.operations[0], Supersede):
            earlier = self._changes.get(waiting.id)
        here = self._source_id(extraction.name)
        is_alike = earlier and earlier.is_live and isinstance(earlier, type(body))
        if earlier and is_alike and all(each.id == here for each in self._holders(earlier.id)):
            return Supersede(op="supersede", id=earlier.id, by=body)
        return adding(body)

    def _apply(self, operation: Operation, statement_id: str, trial: Changes | None = None) -> None:
        trial = trial or self._changes.nested()
        scopes = {"named_scope": self._scope, "home": self._scope}
        Planner(trial, proposal=statement_id, author=trial.caller.user, **scopes).plan([operation])
        if isinstance(operation, Supersede) and (replaced := trial.get(operation.id)):
            trial.update(replaced, status_reason=NO_LONGER_STATED)
        self._changes.absorb(trial)
        self.counts.ended += isinstance(operation, Supersede)

    def _propose(self, operation: Operation, statement_id: str, extraction: Extraction) -> None:
        if isinstance(operation, Supersede) and isinstance(old := self._changes.get(operation.id), Statement):
            # First, since a proposal goes stale when what it replaces changes.
            self._flag_no_longer_stated(old)
        reason = f"extracted by {extraction.extractor} from {extraction.name}"[:1000]
        trial = self._changes.nested()
        for end in self._waiting_ends(operation):
            proposals.replan(trial, end)
            reason += f"; approve {proposals.public_id(end)} first"
        request = ProposeRequest(operations=[operation], reason=reason, repo=self._scope, written_by="a parser")
        self._changes.put(proposals.draft(trial.nested(), request, statement_id).proposal, direct=True)
        self.counts.proposed += 1

    def _waiting_ends(self, operation: Operation) -> list[Proposal]:
        """The proposals for the ends of a link, where those concepts still await review themselves."""
        ends = dict.fromkeys([operation.source, operation.target]) if isinstance(operation, RelationBody) else {}
        known = (each for each in map(self._standing, ends) if isinstance(each, Proposal) and each.is_live)
        return [each for each in known if self._changes.caller.sees(each.scopes)]

    def _withdraw(self, proposal: Record | None, reason: str) -> None:
        if proposal and proposal.is_live:
            self._changes.update(proposal, direct=True, status="superseded", status_reason=reason)

    def _supersede_replaced(self, extraction: Extraction, finding: Finding, statement_id: str) -> None:
        """Supersedes the statements that the finding replaces, and ends its own if its source says so."""
        earlier = (
            source.harvests.get(extraction.extractor) for source in map(self._source, finding.supersedes) if source
        )
        replaced = [each.yields[finding.key].id for each in earlier if each and finding.key in each.yields]
        statement = self._changes.get(statement_id)
        if isinstance(statement, Statement) and statement.status != "retracted":
            olds = [each for each in map(self._changes.get, replaced) if each and each.id != statement_id]
            for old in olds:
                self._end(old, f"{extraction.name} replaces it")
            if missing := [each.id for each in olds if each.id not in statement.supersedes]:
                statement = self._changes.update(statement, direct=True, supersedes=[*statement.supersedes, *missing])
            if finding.ended:
                self._end(statement, finding.ended)

    def _end_or_flag(self, old: Yield) -> None:
        """Ends a statement that no source yields any longer.

        It is only flagged if a reviewer approved it, or if the sender is not vouched for.
        """
        if self._holders(old.id):
            return
        record = self._standing(old.id)
        if record is None or not record.is_live:
            return
        if isinstance(record, Proposal):
            self._withdraw(record, NO_LONGER_STATED)
            self.counts.ended += 1
        elif old.accepted and self._vouched:
            self._end(record, NO_LONGER_STATED)
        elif isinstance(record, Statement):
            self._flag_no_longer_stated(record)
            self.counts.ended += record.status == "active"

    def _flag_no_longer_stated(self, statement: Statement) -> None:
        if all(each.reason != NO_LONGER_STATED for each in flags_of(self._changes, statement)):
            flag(self._changes, statement, NO_LONGER_STATED, direct=True)

    def _end(self, record: Record, reason: str) -> None:
        if record.is_live:
            self._changes.update(record, direct=True, status="superseded", status_reason=reason)
            flag_referrers(self._changes, [record.id], "was superseded")
            self.counts.ended += 1


def _has_lost_its_source(record: Record) -> bool:
    return isinstance(record, Statement) and (record.status, record.status_reason) == ("superseded", NO_LONGER_STATED)


def _quoted_words(statement: Stated) -> set[str]:
    return {term for each in statement.evidence for term in count_terms(each.quote or "")}


def _needs_reviewer(body: Body) -> bool:
    """Whether it blocks, waives or has a check. No parser's reading of prose decides those."""
    return bool(body.checked_by) or (
        isinstance(body, ClaimBody) and bool(body.blocking or body.waives or body.assertion or body.forbids)
    )
