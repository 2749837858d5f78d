"""examples/policy under names of its own, since all tests share one store, and with a past bug in the gateway."""

from types import SimpleNamespace

from graph.text.yaml_input import load_yaml
from tests.repos import ROOT

FOLDER = ROOT / "examples" / "policy"
FIX = "Fix an empty list falling back to the default"


def build_example(lore, new_repo):
    console, gateway = new_repo(), new_repo()

    def text(path):
        renamed = path.read_text(encoding="utf-8").replace("buildPolicy", "makeUpdate")
        return renamed.replace("console:", f"{console.path.name}:").replace("gateway:", f"{gateway.path.name}:")

    def files(name):
        sources = (each for each in (FOLDER / name).rglob("*") if each.suffix in (".py", ".ts"))
        return {each.relative_to(FOLDER / name).as_posix(): text(each) for each in sources}

    def teach(name):
        return lore.ask("review/approve", id=lore.ask("propose", **load_yaml(text(FOLDER / name)))["id"])

    console.commit(files("console"))
    fixed = files("gateway")
    gateway.commit(fixed | {"policy.py": fixed["policy.py"].replace('"limits" not in policy', 'not policy["limits"]')})
    fix = gateway.commit(fixed, FIX)
    for repo in (console, gateway):
        lore.index(repo, blame=10)
    taught, mistaken = teach("knowledge.yaml"), teach("mistake.yaml")
    retracted = lore.ask("retract", id=mistaken["id"], reason="The gateway clears the limits on an empty list")
    return SimpleNamespace(
        console=console,
        gateway=gateway,
        parse_limits=f"{gateway.path.name}:policy.py::parse_limits",
        incident=f"{gateway.path.name}@fix-{fix[:12]}",
        concept=taught["id"],
        wrong=mistaken["id"],
        ids={each["after"]["text"]: each["id"] for each in taught["changes"] + mistaken["changes"]},
        taught=taught["revision"],
        believed=mistaken["revision"],
        corrected=retracted["revision"],
    )
