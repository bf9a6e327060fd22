"""One keep-alive HTTP connection that checks every reply.

It also times large transfers, where wrk's 8 KiB reads would be the limit.
"""

import json
import time
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse

from .content import BUCKET_PATH
from .model import Failure


@dataclass(frozen=True)
class Reply:
    seconds: float
    wire_size: int


class WrongStatus(Failure):
    def __init__(self, response: HTTPResponse) -> None:
        super().__init__(f"status {response.status}: {response.read()[:300]!r}")
        self.status = response.status


class BlobClient(HTTPConnection):
    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port, timeout=60)
        self._body = bytearray()

    def download(self, path: str, expected: bytes | bytearray) -> Reply:
        if len(self._body) != len(expected):
            self._body = bytearray(len(expected))
        start = time.perf_counter()
        response = self._ask("GET", path, None, HTTPStatus.OK)
        announced = response.length
        received = response.readinto(self._body)
        seconds = time.perf_counter() - start
        if not announced == received == len(expected) or self._body != expected:
            raise Failure(f"GET {path} gave other bytes than were stored")
        return Reply(seconds, head_size(response) + received)

    def upload(self, blob: bytes | bytearray) -> Reply:
        start = time.perf_counter()
        response = self._ask("POST", BUCKET_PATH, blob, HTTPStatus.CREATED)
        body = response.read()
        seconds = time.perf_counter() - start
        if json.loads(body)["size"] != len(blob):
            raise Failure(f"a POST of {len(blob)} bytes was answered {body!r}")
        return Reply(seconds, head_size(response) + len(body))

    def is_ready(self) -> bool:
        try:
            self._ask("GET", "/readyz", None, HTTPStatus.OK)
        except (ConnectionError, WrongStatus):
            return False
        finally:
            self.close()
        return True

    def _ask(
        self, method: str, path: str, body: bytes | bytearray | None, status: HTTPStatus
    ) -> HTTPResponse:
        self.request(method, path, body)
        response = self.getresponse()
        if response.status != status:
            raise WrongStatus(response)
        return response


def head_size(response: HTTPResponse) -> int:
    lines = [f"HTTP/1.1 {response.status} {response.reason}", ""]
    lines += [f"{name}: {value}" for name, value in response.getheaders()]
    return sum(len(line) + len("\r\n") for line in lines)
