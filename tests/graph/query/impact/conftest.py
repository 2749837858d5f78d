import pytest

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "site_/__init__.py": "",
    "site_/text.py": """WIDTH = 10


def slug(words):
    return "-".join(words.split())[:WIDTH]


def lonely():
    pass
""",
    "site_/filters.py": """from site_.text import slug as _slug


def slug(value):
    return _slug(value)


def render(name, value):
    return globals()[name](value)
""",
    "site_/pages.py": """from site_ import filters


class Page:
    def title(self):
        return ""

    def show(self):
        return self.title()


class Post(Page):
    def __init__(self, words):
        self.address = filters.slug(words)

    def title(self):
        return super().title() + "post"


class Note(Page):
    def title(self):
        return super().title()


def publish():
    return Post("a b")


def publish_all():
    return [publish()]


def guess(anything):
    return anything.show()
""",
    "other/text.py": "def slug(words):\n    return words\n\n\ndef caller():\n    return slug('')\n",
    "tests/test_text.py": """from site_ import text


def test_slug():
    assert text.slug("a b") == "a-b"


def test_width():
    assert text.WIDTH
""",
    "tests/test_slug.py": """from unittest import TestCase

from site_.filters import render, slug


class Rendered(TestCase):
    def test_spaces(self):
        self.assertEqual(render("slug", "a b"), "a-b")


class Direct(TestCase):
    def test_spaces(self):
        self.assertEqual(slug("a b"), "a-b")
""",
    "tests/test_pages.py": """from unittest import TestCase

import pytest

from site_.pages import Note, Page, publish_all


class Shows:
    def test_shows(self):
        assert Page().show() == ""


class FirstTests(Shows, TestCase):
    pass


class TestSecond(Shows):
    pass


class Base(TestCase):
    def setUp(self):
        self.title = Note().title()


class NoteTests(Base):
    def test_title(self):
        assert self.title == ""


@pytest.fixture
def posts():
    return publish_all()


def test_posts(posts):
    assert posts
""",
}


@pytest.fixture(scope="package")
def site(lore, new_repo):
    """For tests that state nothing about it."""
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    return repo


def impact(lore, repo, place, **fields):
    return lore.ask("impact", repo, id=place, **fields)


def listed(answer, name, field="reason"):
    return {each["id"].partition(":")[2]: each[field] for each in answer[name]}
