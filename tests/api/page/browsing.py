"""Short ways for tests to use the review page."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def visit(page, lore, view, **fields):
    if lore.token:
        page.add_init_script(f"sessionStorage.setItem('lorebase-token', {lore.token!r})")
    page.goto(f"{lore.url}/review#/{view}?{urlencode(fields)}")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def shows(place, *texts):
    for text in texts:
        expect(place).to_contain_text(text)


def claim(text, **fields):
    return {"op": "add_claim", "kind": "constraint", "text": text, **fields}
