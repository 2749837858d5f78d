"""Neo4j Browser's files as a folder, before their jar on the class path, so that a page of ours can stand beside them.

Browser keeps its style and favourites in the web browser's storage, which only a page of the same origin can fill.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from graph.folders import cache_path
from graph.server.jars import BROWSER_JAR, BROWSER_VERSION


def unpacked_browser() -> Path:
    """What lies in its `browser` folder is served at /browser/, to anyone who reaches the port."""
    return cache_path() / f"browser-{BROWSER_VERSION}"


def unpack_browser(jars: Path) -> None:
    """If the cache cannot be written, Neo4j serves Browser from the jar, without our page."""
    target = unpacked_browser()
    if target.exists():
        return
    with suppress(OSError, BadZipFile):
        draft = Path(tempfile.mkdtemp(prefix="unpacking-", dir=target.parent))
        try:
            with ZipFile(jars / BROWSER_JAR) as jar:
                jar.extractall(draft, [name for name in jar.namelist() if name.startswith("browser/")])
            draft.chmod(0o755)
            draft.rename(target)  # Fails if another home got there first.
        finally:
            shutil.rmtree(draft, ignore_errors=True)
