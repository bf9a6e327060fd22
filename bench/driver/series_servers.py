"""The contenders of the series suite: onehop, KairosDB, Prometheus and VictoriaMetrics."""

import json
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from urllib.parse import urlencode
from zipfile import ZipFile

from . import prometheus
from .model import Failure
from .processes import Command, daemon, output_of
from .servers import Onehop, free_port
from .stage import Stage

Labels = Mapping[str, str]
Run = tuple[str, Labels, str]
"""A series' name, its labels, and its points as JSON pairs."""

_CONNECTIONS = 16
_JSON = {"Content-Type": "application/json"}


class Receiver:
    """Takes remote write, on loopback."""

    port: int
    protobuf = True
    scrape_path = "/api/v1/write"

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        with self.connect() as connection:
            return exchange(connection, path, body)

    def post_all(
        self, path: str, bodies: Iterable[bytes], headers: Labels = _JSON
    ) -> None:
        source, lock = iter(bodies), threading.Lock()

        def take() -> bytes | None:
            with lock:
                return next(source, None)

        def client(_: int) -> None:
            with self.connect() as connection:
                for body in iter(take, None):
                    exchange(connection, path, body, headers)

        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            list(pool.map(client, range(_CONNECTIONS)))

    def scrape(self, bodies: Iterable[bytes]) -> None:
        self.post_all(
            self.scrape_path, bodies, prometheus.HEADERS if self.protobuf else _JSON
        )
        self.drain()

    def drain(self) -> None:
        """Waits until all that has been acknowledged is stored."""

    def _launch(self, stage: Stage, command: Command, health: str) -> None:
        log = stage.folder / f"{type(self).__name__}.log"
        process = stage.cleanup.enter_context(daemon(command, log))
        deadline = time.monotonic() + 120
        while True:
            try:
                self.ask(health)
                return
            except (ConnectionError, Failure) as error:
                output = process.output()
                if time.monotonic() > deadline:
                    raise Failure(
                        f"{log.stem} did not start: {output[-300:]}"
                    ) from error
                time.sleep(0.2)


def exchange(
    connection: HTTPConnection, path: str, body: bytes | None, headers: Labels = _JSON
) -> bytes:
    connection.request("GET" if body is None else "POST", path, body, dict(headers))
    response = connection.getresponse()
    reply = response.read()
    if response.status >= HTTPStatus.MULTIPLE_CHOICES:
        raise Failure(f"{path} gave {response.status}: {reply[:300]!r}")
    return reply


class Store(Receiver, ABC):
    """Keeps its points in Cassandra."""

    keyspace: str
    points_path: str

    @abstractmethod
    def points_body(self, runs: Sequence[Run]) -> bytes: ...

    @abstractmethod
    def query(
        self, name: str, labels: Labels, span: range, daily: bool = False
    ) -> tuple[str, bytes | None]:
        """The path and body of a request."""

    @abstractmethod
    def count(self, reply: bytes) -> int: ...

    def write(self, bodies: Iterable[bytes]) -> None:
        self.post_all(self.points_path, bodies)
        self.drain()

    def settle(self) -> None:
        """Finishes background work, which would otherwise slow the next contender."""


class OnehopSeries(Store):
    points_path = "/v1/series"

    def __init__(self, stage: Stage, settings: Sequence[str] = ()) -> None:
        self._stage = stage
        self.server = Onehop(stage, settings)
        self.port, self.keyspace = self.server.port, self.server.keyspace

    def points_body(self, runs: Sequence[Run]) -> bytes:
        series = (
            f'{{"name":"{name}","labels":{json.dumps(labels)},"points":[{points}]}}'
            for name, labels, points in runs
        )
        return f'{{"series":[{",".join(series)}]}}'.encode()

    def query(
        self, name: str, labels: Labels, span: range, daily: bool = False
    ) -> tuple[str, bytes | None]:
        parameters = {
            "from": span.start,
            "to": span.stop,
            "resolution": "24h" if daily else "raw",
        }
        filters = {f"label.{key}": value for key, value in labels.items()}
        return f"/v1/series/{name}?{urlencode(parameters | filters)}", None

    def count(self, reply: bytes) -> int:
        return sum(len(series["points"]) for series in json.loads(reply)["series"])

    def settle(self) -> None:
        program = self._stage.programs.own("onehop")
        node = self._stage.cluster.contact.address
        output_of(
            [program, "rollup", "--cassandra", node, "--keyspace", self.keyspace],
            timeout=900,
        )

    def totals(self) -> tuple[float, float]:
        """The points that have been acknowledged, and those that have been sealed."""
        text = self.ask("/metrics").decode()
        written, sealed = (
            float(
                re.findall(
                    rf"^onehop_series_points_{kind}_total (\S+)", text, re.MULTILINE
                )[0]
            )
            for kind in ("written", "sealed")
        )
        return written, sealed


class Kairos(Store):
    protobuf = False
    scrape_path = points_path = "/api/v1/datapoints"

    def __init__(self, stage: Stage) -> None:
        self.port, self.keyspace = free_port(), stage.new_keyspace()
        jars = stage.programs.kairosdb()
        with ZipFile(next(jars.glob("kairosdb-*.jar"))) as jar:
            defaults = jar.read("kairosdb.conf").decode()
        cluster = "datastore.cassandra.write_cluster"
        settings = {
            "telnetserver.port": 0,
            "telnetserver.address": "127.0.0.1",
            "jetty.port": self.port,
            "jetty.address": "127.0.0.1",
            "service.datastore": "org.kairosdb.datastore.cassandra.CassandraModule",
            f"{cluster}.keyspace": self.keyspace,
            f"{cluster}.cql_host_list": [stage.cluster.contact.address],
            # With its default of 50,000 it would index most series again with every point.
            "datastore.cassandra.row_key_cache_size": 500_000,
            # Its default of 10 threads would mostly wait for the commit log.
            "ingest_executor.thread_count": 32,
            "queue_processor.queue_path": str(stage.folder / "queue"),
            "query_cache.cache_dir": str(stage.folder / "cache"),
        }
        configuration = stage.folder / "kairosdb.conf"
        lines = (
            f"kairosdb.{key}: {json.dumps(value)}" for key, value in settings.items()
        )
        configuration.write_text("\n".join([defaults, *lines]))
        logging = stage.folder / "logback.xml"
        logging.write_text(
            '<configuration><appender name="out" class="ch.qos.logback.core.ConsoleAppender">'
            "<encoder><pattern>%msg%n</pattern></encoder></appender>"
            '<root level="ERROR"><appender-ref ref="out"/></root></configuration>'
        )
        packages = (
            "java.lang",
            "java.nio",
            "java.util",
            "sun.nio.ch",
            "jdk.internal.ref",
            "jdk.internal.misc",
        )
        command: Command = (
            *(
                "env",
                "-C",
                stage.folder,
                "java",
                "-Xmx3g",
                f"-Dlogback.configurationFile={logging}",
            ),
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages),
            *(
                "-cp",
                jars / "*",
                "org.kairosdb.core.Main",
                "-c",
                "run",
                "-p",
                configuration,
            ),
        )
        self._launch(stage, command, "/api/v1/health/check")

    def points_body(self, runs: Sequence[Run]) -> bytes:
        series = (
            f'{{"name":"{name}","tags":{json.dumps(labels)},"datapoints":[{points}]}}'
            for name, labels, points in runs
        )
        return f"[{','.join(series)}]".encode()

    def query(
        self, name: str, labels: Labels, span: range, daily: bool = False
    ) -> tuple[str, bytes | None]:
        mean = {
            "name": "avg",
            "align_sampling": True,
            "sampling": {"value": 1, "unit": "days"},
        }
        metric = {
            "name": name,
            "tags": {key: [value] for key, value in labels.items()},
            "aggregators": [mean] if daily else [],
        }
        request = {
            "start_absolute": span.start,
            "end_absolute": span.stop - 1,
            "metrics": [metric],
        }
        return "/api/v1/datapoints/query", json.dumps(request).encode()

    def count(self, reply: bytes) -> int:
        return sum(
            len(result["values"])
            for result in json.loads(reply)["queries"][0]["results"]
        )

    def drain(self) -> None:
        """It answers from a queue. A marker goes through that queue, in a batch too full to be held back."""
        now = time.time_ns() // 10**6
        labels = {"at": str(now)}
        points = ",".join(f"[{now + index},1]" for index in range(400))
        self.ask(self.points_path, self.points_body([("marker", labels, points)]))
        deadline = time.monotonic() + 300
        while not self.count(
            self.ask(*self.query("marker", labels, range(now, now + 400)))
        ):
            if time.monotonic() > deadline:
                raise Failure("KairosDB's queue did not drain")
            time.sleep(0.1)


class Prometheus(Receiver):
    def __init__(self, stage: Stage) -> None:
        self.port = free_port()
        configuration = stage.folder / "prometheus.yml"
        # One connection's request can overtake another's for the same series.
        configuration.write_text("storage: {tsdb: {out_of_order_time_window: 1h}}")
        command: Command = (
            *(
                "prometheus",
                f"--config.file={configuration}",
                "--web.enable-remote-write-receiver",
            ),
            f"--storage.tsdb.path={stage.folder / 'prometheus'}",
            f"--web.listen-address=127.0.0.1:{self.port}",
        )
        self._launch(stage, command, "/-/ready")


class VictoriaMetrics(Receiver):
    def __init__(self, stage: Stage) -> None:
        self.port = free_port()
        command: Command = (
            *("victoria-metrics", "-retentionPeriod=1y"),
            f"-storageDataPath={stage.folder / 'victoria'}",
            f"-httpListenAddr=127.0.0.1:{self.port}",
        )
        self._launch(stage, command, "/health")
