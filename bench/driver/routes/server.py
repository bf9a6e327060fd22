"""The routes that belong to no store."""

from .case import Cases, Runs
from .site import Site

cases = Cases()


@cases.add("GET /", None, "/", "<title>onehop</title>")
@cases.add("GET /healthz", None, "/healthz", "ok")
@cases.add("GET /readyz", None, "/readyz", "ready")
@cases.add("GET /openapi.json", None, "/openapi.json", '"paths"')
@cases.add("GET /metrics", None, "/metrics", "onehop_http_requests_total")
@cases.add("GET /v1/status", None, "/v1/status", '"trouble":null')
@cases.add("GET /v1/cluster", None, "/v1/cluster", '"state":"up"')
@cases.add("GET /v1/admin/statement-log", None, "/v1/admin/statement-log", '"off"')
def show(site: Site, path: str, text: str) -> Runs:
    while True:
        yield site.ask(f"GET {path}").contains(text)


@cases.add("PUT /v1/admin/statement-log", None)
def switch_log(site: Site) -> Runs:
    while True:
        yield site.ask("PUT /v1/admin/statement-log", {"level": "off"}).has(level="off")
