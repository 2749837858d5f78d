"""`lorebase browser`: opens Neo4j Browser, logged in and with Lorebase's style and favourite queries."""

import html
import json
import os
import webbrowser
from contextlib import closing
from dataclasses import dataclass, replace
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import quote, urlsplit
from zipfile import ZipFile

from api.local import resident
from api.local.neo4j.installation import USERNAME, Installation, unpacked_browser
from api.local.record import uses_local_neo4j
from cypher.favourites import favourites, grass, style
from graph.errors import Unavailable
from graph.folders import home_folder, write_private
from graph.store.entities import entity_labels
from graph.text.hashing import digest

_PAGE = Path(__file__).with_name("browser.html")
_ANSWER_SECONDS = 30


@dataclass(frozen=True)
class BrowserLink:
    """The address and the login are None where the database is not the local one."""

    style_file: str
    favourites_file: str
    url: str | None = None
    neo4j_uri: str | None = None
    username: str | None = None
    password_file: str | None = None
    # Opening it logs in. It is None if `url` is plain Browser, which has to be set up by hand.
    login_file: str | None = None
    is_opened: bool = False

    def opened(self) -> "BrowserLink":
        target = Path(self.login_file).as_uri() if self.login_file else self.url
        return replace(self, is_opened=bool(target and webbrowser.open(target)))

    def text(self) -> str:
        if self.url:
            lines = [f"Neo4j Browser: {self.url}", f"user {self.username}; the password is in {self.password_file}"]
        else:
            whose = "LOREBASE_URL names a team's service" if os.environ.get("LOREBASE_URL") else "NEO4J_URI is set"
            lines = [f"{whose}, so open that database's own Browser. With Compose it is at 127.0.0.1:7474/browser/."]
        if self.login_file:
            lines += [] if self.is_opened else [f"To log in without typing it, open {Path(self.login_file).as_uri()}"]
            return "\n".join([*lines, "The queries are under the star on the left, in the folder Lorebase."])
        lines += ["Drop these two files onto its page:", f"  {self.style_file}", f"  {self.favourites_file}"]
        return "\n".join(lines)


def prepare_browser() -> BrowserLink:
    """Starts the local servers if they are the ones in use."""
    is_local = uses_local_neo4j() and not os.environ.get("LOREBASE_URL")
    running = resident.up() if is_local else None
    folder = home_folder() / "browser"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        entry = _write_files(folder)
        if not (running and running.browser_url):
            return entry
        installation = Installation(home_folder() / "neo4j")
        entry = replace(
            entry, neo4j_uri=running.neo4j_uri, username=USERNAME, password_file=str(installation.password_file)
        )
        if not (url := _publish_page(running.browser_url)):
            return replace(entry, url=running.browser_url)
        # Other users of the machine can read a web browser's arguments, and a server never sees what follows `#`.
        target = html.escape(f"{url}#password={quote(installation.password())}")
        write_private(folder / "login.html", f'<!doctype html><meta http-equiv="refresh" content="0;url={target}">\n')
        return replace(entry, url=url, login_file=str(folder / "login.html"))
    except OSError as error:
        raise Unavailable(f"Cannot write to {folder}: {error.strerror}. Point LOREBASE_HOME elsewhere.") from error


def setup_page() -> str:
    """It holds no secret, and is the same for every home."""
    kit = {"favourites": favourites(), "style": style(entity_labels()), "username": USERNAME}
    return _PAGE.read_text(encoding="utf-8").replace("/*KIT*/null", json.dumps(kit).replace("<", "\\u003c"))


def _write_files(folder: Path) -> BrowserLink:
    style_file, archive = folder / "lorebase.grass", folder / "favourites.zip"
    style_file.write_text(grass(style(entity_labels())), encoding="utf-8")
    with ZipFile(archive, "w") as zipped:
        for name, query in favourites().items():
            zipped.writestr(f"Lorebase/{name}.cypher", query)
    return BrowserLink(str(style_file), str(archive))


def _publish_page(browser_url: str) -> str | None:
    """None if this Neo4j does not serve it: the cache is read-only, or was cleared since the start."""
    page = setup_page()
    # Installations of different releases share the cache.
    name = f"lorebase-{digest(page)[:8]}.html"
    file, parts = unpacked_browser() / "browser" / name, urlsplit(browser_url)
    try:
        if not file.exists():
            write_private(file, page)
            file.chmod(0o644)
        with closing(HTTPConnection(parts.netloc, timeout=_ANSWER_SECONDS)) as connection:
            connection.request("GET", parts.path + name)
            return browser_url + name if connection.getresponse().status == HTTPStatus.OK else None
    except (OSError, HTTPException):
        return None
