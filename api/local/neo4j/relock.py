"""Rewrites `jars.lock` for the versions in `jars.py`. For maintainers: `python -m api.local.neo4j.relock`."""

import hashlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import jgo

from api.local.neo4j.download import THREADS, repository_client, repository_url
from api.local.neo4j.jars import BROWSER_VERSION, LOCK_FILE, NEO4J_VERSION, Coordinates, Jar

HEADER = "# Written by `python -m api.local.neo4j.relock`: coordinates, bytes, SHA-256."


def main() -> None:
    with repository_client() as client, ThreadPoolExecutor(THREADS) as pool:
        jars = list(pool.map(partial(_measure, client), _resolve()))
    LOCK_FILE.write_text("\n".join([HEADER, *(jar.lock_line() for jar in jars), ""]), encoding="utf-8")
    print(f"Locked {len(jars)} jars, {sum(jar.size for jar in jars) / 1e6:.0f} MB, in {LOCK_FILE}")


def _resolve() -> list[Coordinates]:
    artifacts = jgo.resolve(f"org.neo4j:neo4j:{NEO4J_VERSION}", repositories={"central": repository_url()})
    found = {Coordinates(a.groupId, a.artifactId, a.version, a.classifier) for a in artifacts if a.packaging == "jar"}
    found.add(Coordinates("org.neo4j.client", "neo4j-browser", BROWSER_VERSION))
    if clashes := [name for name, count in Counter(each.filename for each in found).items() if count > 1]:
        raise SystemExit(f"The jars share one folder, but these names occur twice: {clashes}")
    return sorted(found, key=str)


def _measure(client: httpx.Client, coordinates: Coordinates) -> Jar:
    url = f"{repository_url()}/{coordinates.repository_path}"
    content = client.get(url).raise_for_status().content
    # A damaged transfer would otherwise be pinned for every user.
    published = client.get(f"{url}.sha1").raise_for_status().text.split()[0]
    if hashlib.sha1(content).hexdigest() != published.lower():
        raise SystemExit(f"{coordinates} does not match the SHA-1 that its repository publishes. Run this again.")
    return Jar(coordinates, len(content), hashlib.sha256(content).hexdigest())


if __name__ == "__main__":
    main()
