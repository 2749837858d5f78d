"""`contracts` as text."""

from graph.model.contracts import ContractLink, Contracts, Dependency, Side
from graph.query.paging import Block, beyond_limit, page


def contracts_text(answer: Contracts, budget: int) -> str:
    pairs = {(each.consumer.service, each.provider.service) for each in answer.links}
    blocks = [Block("", "summaries", -2, f"links: {len(answer.links):,}; pairs of services: {len(pairs):,}")]
    blocks += [
        Block(f"{each.consumer.service} > {each.provider.service}", "links", place, _link(answer, each))
        for place, each in enumerate(answer.links)
    ]
    blocks += [Block("Packages", "packages", place, _package(each)) for place, each in enumerate(answer.packages)]
    blocks += [
        Block("Mismatches (candidate claims)", "mismatches", place, f"- {each.claim}: {each.text}")
        for place, each in enumerate(answer.mismatches)
    ]
    blocks += [
        Block(
            "Unlinked",
            "unlinked",
            5 * place + 5,
            f"- {each.operation} at {_place(answer, each.consumer)}: {each.reason}",
        )
        for place, each in enumerate(answer.unlinked)
    ]
    return page(answer.model_copy(update={"notes": [*beyond_limit(answer.left_out), *answer.notes]}), blocks, budget)


def _link(answer: Contracts, link: ContractLink) -> str:
    marks = [f"possible: {link.basis}"] * (link.confidence == "possible") + ["observed"] * link.observed
    operation = link.operation if link.kind == "http" else f"{link.kind} {link.operation}"
    places = f"{_place(answer, link.consumer)} > {_place(answer, link.provider)}"
    return f"- {operation}  {places}" + (f" [{'; '.join(marks)}]" if marks else "")


def _place(answer: Contracts, side: Side) -> str:
    repo = f"{side.repo}:" if len(answer.commits) > 1 or not side.path else ""
    return f"{repo}{side.path}" + (f":{side.line}" if side.line else "")


def _package(each: Dependency) -> str:
    wanted = f"requires {each.package} {each.range}" if each.range else f"imports {each.package} without requiring it"
    state = ", which is outside that range" if each.in_range is False else ""
    return f"- {each.consumer} {wanted}; {each.provider} has {each.version or 'no stated version'}{state}"
