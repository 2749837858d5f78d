"""English names as Rails and Laravel derive them from one another. Only the regular forms are known."""

import re


def singular(name: str) -> str:
    if name.endswith(("people", "children")):
        return name.replace("people", "person").replace("children", "child")
    return re.sub(r"(?:(?<=ss|sh|ch)|(?<=x)|(?<=tus))es$|(?<![su])s$", "", re.sub(r"(?<!mov)ies$", "y", name))


def plural(name: str) -> str:
    if name.endswith("s") and not name.endswith(("ss", "us")):
        return name
    return re.sub(r"(?<![aeiou])y$", "ie", name) + ("es" if name.endswith(("s", "sh", "ch", "x")) else "s")


def camel_case(name: str) -> str:
    return "".join(each[:1].upper() + each[1:] for each in name.split("_"))
