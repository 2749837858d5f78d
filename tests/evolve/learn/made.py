"""Tasks whose signals are made up, so that what there is to learn is known."""

from random import Random

import numpy as np

from evolve.eval.cases import Gold
from evolve.eval.saved import Listing, Saved
from evolve.learn.tasks import Task
from graph.query.locate.scoring import Layer, Table, Tables

PATHS = [*(f"app/{name}.py" for name in ("api", "cache", "engine", "forms", "mail")), "old/copy.py"]
API, CACHE, ENGINE, FORMS, MAIL, COPY = PATHS


def task(name, title, wanted, **signals):
    """Each signal maps paths to strengths. Every file stands in for its symbols."""
    columns = {signal: np.array([each.get(path, 0.0) for path in PATHS]) for signal, each in signals.items()}
    layers = np.full(len(PATHS), int(Layer.WORDS))
    files = Table({"all_words": np.full(len(PATHS), 0.1)} | columns, layers)
    gold = Gold([wanted], [], is_recurring=False)
    listing = Listing(gold=gold, files=PATHS, symbols=PATHS, plain_files=[], plain_symbols=[])
    return Task.of(Saved(name, "repo", listing, Tables(files, Table({}, layers), np.arange(len(PATHS)))), title)


def rare_word(number):
    return "zq" + "".join("bcdfghjkmp"[int(digit)] for digit in f"{number:04}")


def history(count, lesson=None, *, every=3):
    """Most titles match the right file by far. Each `every`th task is made by `lesson`, from its number."""
    random = Random(1)

    def usual(number):
        wanted = random.choice(PATHS[:5])
        noise = {path: random.random() for path in PATHS[:5]}
        return task(f"t{number}", f"Fix {rare_word(number)} crash", wanted, title_words=noise | {wanted: 9.0})

    return [(lesson if lesson and number % every == 0 else usual)(number) for number in range(count)]


def jargon(number):
    return task(f"t{number}", f"Fix quetzal {rare_word(number)}", ENGINE, title_words={PATHS[number % 2]: 4.0})


def _varied(number, **signals):
    wanted, other = PATHS[number % 5], PATHS[(number + 1 + number // 5 % 4) % 5]
    signals = {name: each(wanted, other) for name, each in signals.items()}
    return task(f"t{number}", f"Fix {rare_word(number)} crash", wanted, **signals)


def underrated(number):
    """A signal of little weight is always right."""
    return _varied(number, title_words=lambda own, other: {own: 3.0, other: 4.0}, cited_fix=lambda own, _: {own: 1.0})


def luck(number):
    """Nothing tells the right file."""
    random = Random(number)
    signals = {name: {path: random.random() for path in PATHS[:5]} for name in ("title_words", "cited_fix", "caller")}
    return task(f"t{number}", f"Fix {rare_word(number)} crash", random.choice(PATHS[:5]), **signals)
