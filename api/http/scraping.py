"""`GET /metrics`. Its figures count over all repos, so it takes a token for all of them."""

from hashlib import sha256

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from api.http.gate import Gate, bearer_token
from api.http.metrics import Metrics
from api.http.routes import Bearer
from api.service import Service
from graph.access import EVERYTHING
from graph.errors import BadInput, Unavailable
from graph.wire.status import StatusRequest


def metrics_routes(service: Service, gate: Gate, metrics: Metrics) -> APIRouter:
    router = APIRouter()
    # Tokens are kept in the database, and its absence is what a scrape should report. So those get in who last did.
    admitted: set[bytes] = set()

    @router.get("/metrics", response_class=Response)
    def scrape(request: Request, _bearer: Bearer) -> Response:
        """Metrics in Prometheus's text format."""
        scraper = sha256(bearer_token(request).encode()).digest()
        try:
            caller = gate.admit(request)
            caller.require("reader", [EVERYTHING])
            admitted.add(scraper)
            status = service.status(caller, StatusRequest())
        except BadInput:
            admitted.discard(scraper)
            raise
        except Unavailable:
            if scraper not in admitted:
                raise
            status = None
        return Response(metrics.text(status), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
