"""What Neo4j Browser is given: the favourite queries in `browser/`, and a style.

The queries take no parameters, since one that is not set is an error. Each begins with `LET` lines to edit.
"""

from collections.abc import Iterable
from pathlib import Path

Style = dict[str, dict[str, str]]

_FOLDER = Path(__file__).parent / "browser"
_DARK, _WHITE = "#1B1D1F", "#FFFFFF"
_GREY, _BLUE, _GREEN, _RED = "#9AA0A6", "#3B82C4", "#2E9E6B", "#D9534F"
_LAYERS = {
    _BLUE: "Repo File Symbol Contract Table Column CALLS DEFINES IMPORTS MOVED_TO PROVIDES CONSUMES",
    _GREEN: "Concept Claim Relation ABOUT IMPLEMENTED_BY",
    _RED: "Incident FIXED_AT CAUSED_AT SURFACED_AT LEARNED_FROM REVERTED_BY",
}
_COLOURS = {name: colour for colour, names in _LAYERS.items() for name in names.split()}
_CAPTIONS = {
    "Proposal": "(proposed) {name}",
    "Version": "{status} {name}",
    "Revision": "revision {number}",
    "Step": "step {number}",
    "Ledger": "ledger",
}


def favourites() -> dict[str, str]:
    """By file name. Browser shows the comment on a query's first line as its title."""
    return {file.stem: file.read_text(encoding="utf-8") for file in sorted(_FOLDER.glob("*.cypher"))}


def style(entity_labels: Iterable[str]) -> Style:
    """Each selector's properties, as Browser stores them. A later rule wins.

    Every label needs a rule, or Browser makes one up, with a colour and a caption of its own choice.
    """
    labels = ["Entity", *sorted(entity_labels)]
    line = {"color": _GREY, "shaft-width": "1px", "font-size": "8px", "padding": "3px", "caption": "<type>"}
    rules = {
        "node": {"diameter": "50px", "border-width": "2px", "font-size": "10px"},
        "relationship": line | {"text-color-external": _DARK, "text-color-internal": _WHITE},
    }
    rules |= {f"node.{label}": _node(label) for label in [*labels, "Repo", "Revision", "Step", "Ledger"]}
    hollow = {"color": _WHITE, "text-color-internal": _DARK}
    rules |= {f"node.Past{label.removeprefix('Entity')}": _node(label) | hollow for label in labels}
    rules["node.Version"] = _node("Version") | hollow
    return rules | {f"relationship.{name}": {"color": colour} for name, colour in _COLOURS.items() if name.isupper()}


def grass(rules: Style) -> str:
    """The style as a file to drop onto Browser."""
    lines = []
    for selector, rule in rules.items():
        values = rule | ({"caption": f'"{rule["caption"]}"'} if "caption" in rule else {})
        lines += [f"{selector} {{", *(f"  {name}: {value};" for name, value in values.items()), "}"]
    return "\n".join([*lines, ""])


def _node(label: str) -> dict[str, str]:
    colour = _COLOURS.get(label, _GREY)
    return {
        "color": colour,
        "border-color": colour,
        "text-color-internal": _DARK if colour == _GREY else _WHITE,
        # Browser cuts a name that is wider than its node.
        "diameter": "130px",
        "caption": _CAPTIONS.get(label, "{name}"),
    }
