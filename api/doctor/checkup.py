"""The service's part of `doctor`: what only it can know."""

from dataclasses import dataclass
from importlib.metadata import version

from api.service import Service
from graph.access import Caller
from graph.store.views import checkout_repos
from graph.wire.checkup import Checkup, CheckupRequest
from graph.wire.status import StatusRequest
from ingest.versions import PARSE_FORMAT, extractor_of


@dataclass(frozen=True)
class Checkups:
    service: Service

    def checkup(self, caller: Caller, request: CheckupRequest) -> Checkup:
        store = self.service.store
        # Before the status, which must list it.
        repo = next(iter(checkout_repos(store, caller, request.checkout)), None)
        extractor = store.steps.heads(repo=repo)[0].step.extractor if repo else None
        return Checkup(
            version=version("lorebase"),
            parse_format=PARSE_FORMAT,
            status=self.service.status(caller, StatusRequest()),
            interrupted=[name for (name,) in store.database.read("doctor.interrupted") if caller.sees([name])],
            checkout_repo=repo,
            checkout_is_outdated=bool(extractor and request.reader and extractor != extractor_of(request.reader)),
        )
