"""Claims that a repo keeps as files. Merging a file approves its claims, and removing it ends them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from graph.errors import BadInput, Forbidden, NotFound
from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.govern.planning import Planner
from graph.govern.references import References
from graph.model.extraction import Extraction, Finding
from graph.model.govern import ProposeRequest
from graph.model.index import Skipped
from graph.model.operations import AddClaim
from graph.model.origins import Source, extractor_key
from graph.model.parts import ClaimBody, Evidence
from graph.query.context import ReadContext
from graph.text.hashing import digest
from graph.text.yaml_input import load_yaml
from ingest.sources.intake import Work
from ingest.sources.tree import Tree

EXTRACTOR, VERSION = "rule-files", "1"
_PATH = re.compile(r"\.lorebase/rules/.+\.(?i:ya?ml)")
_REFUSALS = (BadInput, Forbidden, NotFound)


def is_rule_file(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def follow_rule_files(tree: Tree) -> Iterator[Work]:
    sources = tree.knowledge.under(extractor_key(tree.repo, EXTRACTOR), Source)
    done = {each.name: each.harvests[EXTRACTOR] for each in sources}
    paths = sorted(filter(is_rule_file, tree.code.files))
    texts = tree.texts([path for path in paths if tree.is_due(path, done.get(path), VERSION)])
    if (gone := sorted(done.keys() - paths)) or texts:
        yield partial(_store, tree.repo, texts, gone)


def fault_of(context: ReadContext, repo: str, text: str) -> str | None:
    """Why a rule file would not take effect in this tree."""
    caller = replace(context.view.caller, roles=context.view.caller.roles | {"proposer"})
    context = ReadContext(context.sources, replace(context.view, caller=caller, focus=repo))
    try:
        _findings(Changes(context, context), repo, text)
    except _REFUSALS as refusal:
        return str(refusal)
    return None


def _store(repo: str, texts: dict[str, str], gone: list[str], changes: Changes, updater: SourceUpdater) -> None:
    """A faulty file is left unread, so that a slip in it does not end the rules that it stated before."""
    extractions = []
    for path, text in texts.items():
        try:
            findings = _findings(changes.nested(), repo, text)
        except _REFUSALS as refusal:
            updater.counts.refused += 1
            updater.skipped.append(Skipped(path=path, reason=str(refusal)))
        else:
            extractions.append(Extraction(name=path, extractor=EXTRACTOR, version=VERSION, findings=findings))
    updater.take(extractions, is_reviewed=True)
    for path in gone:
        updater.forget(path, EXTRACTOR)


def _findings(trial: Changes, repo: str, text: str) -> list[Finding]:
    """Tries the file's claims on `trial`, as `propose` would."""
    claims = References(trial.visible, []).completed(_claims(text))
    planner = Planner(trial, proposal="claim-trial", author=trial.caller.user, named_scope=repo, home=repo)
    planner.plan(claims)
    if others := sorted(set(trial.direct_scopes()) - {repo}):
        raise BadInput(f"a merge here cannot decide for {others[0]}; use `lorebase propose`")
    findings = {}
    for claim in claims:
        body = ClaimBody(**claim.model_dump(exclude_unset=True, include=set(ClaimBody.model_fields)))
        key = digest(body.model_dump_json()) if claims[1:] else "rule"
        # Evidence with no source names the file itself.
        body.evidence = [*body.evidence, Evidence(note="merged as a rule file")]
        findings[key] = Finding(key=key, statement=body, accepted=True)
    return list(findings.values())


def _claims(text: str) -> list[AddClaim]:
    try:
        written = load_yaml(text)
        request = ProposeRequest.model_validate(written if isinstance(written, dict) else {"operations": written})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"it is not valid YAML: {error}") from error
    claims = [each for each in request.operations if isinstance(each, AddClaim)]
    if claims != request.operations or any(
        x.waives or x.ref or x.contradicts or x.kind == "preference" for x in claims
    ):
        raise BadInput("a rule file holds only new claims, with no `waives`, `ref`, `contradicts` or preference")
    return claims
