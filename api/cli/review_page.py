"""`review open`: prints the review page's address, with a one-time login code for the owner of a local service."""

import html
import json
import os
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from api.checkout.place import checkout_marks
from api.client import Client, actor_name
from api.local.record import service_folder
from api.page.entry import CODE_SECONDS, entry_code
from graph.errors import Forbidden, Unauthorized
from graph.folders import write_private


def open_page(*, in_browser: bool, as_json: bool) -> None:
    client = Client.connect()
    fields = {}
    with suppress(Unauthorized, Forbidden):
        # Fails, or restarts the local service, if it does not answer.
        rights = json.loads(client.post("review/rights", {"checkout": checkout_marks(Path())}))
        fields = {"repo": rights["home"]} if rights["home"] else {}
    # Whoever works with a token has that token's rights in the page too.
    key = None if os.environ.get("LOREBASE_TOKEN", "").strip() else client.credential()
    url = f"{client.url.rstrip('/')}/review"
    if code := key and entry_code(key):
        fields |= {"as": actor_name()[:40], "code": code}
    # A browser does not send what follows `#`, so no server's log has the code.
    url += f"#/overview?{urlencode(fields)}" if fields else ""
    print(json.dumps({"url": url}) if as_json else url, flush=True)
    if code:
        print(f"This link lets you in once, within {CODE_SECONDS // 60} minutes.", file=sys.stderr)
    if in_browser and not webbrowser.open(_private_redirect(url) if code else url):
        print("No browser could be started; open the link yourself.", file=sys.stderr)


def _private_redirect(url: str) -> str:
    """Other users of the machine can read a browser's arguments, and could use the code first."""
    path = service_folder().resolve() / "review.html"
    write_private(path, f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">\n')
    return path.as_uri()
