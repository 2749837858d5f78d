"""The service's part of `doctor`: what only it can know."""

from dataclasses import dataclass
from importlib.metadata import version

from api.service import Service
from graph.model.access import Caller
from graph.model.admin import Checkup, CheckupRequest
from graph.model.reads import ReadRequest
from graph.model.status import StatusRequest
from graph.store.views import open_view
from ingest.versions import PARSE_FORMAT, extractor_of


@dataclass(frozen=True)
class Checkups:
    service: Service

    def checkup(self, caller: Caller, request: CheckupRequest) -> Checkup:
        store = self.service.store
        # Before the status, which must list it.
        view = open_view(store, caller, ReadRequest(checkout=request.checkout))
        step = view.steps.get(view.focus or "")
        extractor = step and step.extractor
        return Checkup(
            version=version("lorebase"),
            parse_format=PARSE_FORMAT,
            status=self.service.status(caller, StatusRequest()),
            interrupted=[name for (name,) in store.database.read("doctor.interrupted") if caller.sees([name])],
            checkout_repo=view.focus,
            checkout_commit=step.commit if step else None,
            checkout_is_outdated=bool(extractor and request.reader and extractor != extractor_of(request.reader)),
        )
