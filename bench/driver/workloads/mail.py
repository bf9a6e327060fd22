"""Attachments and messages, beside the same bytes as blobs on the same server."""

import base64
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http import HTTPStatus
from http.client import HTTPResponse

from ..blob_client import BlobClient, Reply, WrongStatus
from ..content import MIB, Corpus, make_new, random_bytes
from ..model import SUBJECT, Metric, Sample, Trials
from ..servers import Onehop
from ..stage import Stage

BLOB, UNIQUE = "the same bytes as a blob", "a unique attachment"
_INBOX = "/v1/mailboxes/inbox"


class MailClient(BlobClient):
    def create_inbox(self) -> None:
        self._ask("PUT", _INBOX, b"{}", HTTPStatus.CREATED).read()

    def post(self, message: bytes) -> str:
        """The path of its attachment."""
        reply = self._ask("POST", f"{_INBOX}/messages", message, HTTPStatus.CREATED)
        (attachment,) = json.load(reply)["attachments"]
        return f"/v1/attachments/{attachment['id']}"

    def _ask(
        self, method: str, path: str, body: bytes | bytearray | None, status: HTTPStatus
    ) -> HTTPResponse:
        self.request(method, path, body, {"Onehop-User": "bench"})
        response = self.getresponse()
        if response.status != status:
            raise WrongStatus(response)
        return response


def message_with(attachment: bytes | bytearray) -> bytes:
    return (
        b"From: ann@example.org\r\nSubject: A file\r\n"
        b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nHere it is.\r\n"
        b"--b\r\nContent-Type: application/pdf; name=file.pdf\r\n"
        b"Content-Transfer-Encoding: base64\r\n\r\n"
        + base64.encodebytes(attachment).replace(b"\n", b"\r\n")
        + b"--b--\r\n"
    )


def downloads(settings: Sequence[str], stage: Stage) -> Trials:
    server = _start(stage, settings)
    corpus = Corpus(MIB, 32)
    server.store(corpus)
    with closing(MailClient(server.port)) as client:
        attachments = {
            client.post(message_with(blob)): blob for blob in corpus.blobs.values()
        }
    stage.cluster.flush(server.keyspace)
    return {
        SUBJECT: partial(_download_all, server, attachments),
        BLOB: partial(_download_all, server, corpus.blobs),
    }


def shared_download(messages: int, size: int, stage: Stage) -> Trials:
    server = _start(stage, ["cache.size=0"])
    shared, unique = random_bytes(size), random_bytes(size)

    def post(attachment: bytes, count: int) -> str:
        message = message_with(attachment)
        with closing(MailClient(server.port)) as client:
            return [client.post(message) for _ in range(count)].pop()

    clients = 8
    with ThreadPoolExecutor(clients) as pool:
        paths = list(pool.map(partial(post, shared), [messages // clients] * clients))
    unique_path = post(unique, 1)
    stage.cluster.flush(server.keyspace)
    return {
        SUBJECT: partial(_download_all, server, {paths[0]: shared}),
        UNIQUE: partial(_download_all, server, {unique_path: unique}),
    }


def posts(size: int, stage: Stage) -> Trials:
    server = _start(stage, [])
    attachment = bytearray(random_bytes(size * 57 // 78))  # A line of base64.

    def trial(post: Callable[[MailClient, bytes], object]) -> Sample:
        def post_new(client: MailClient) -> tuple[float, int]:
            make_new(attachment)
            message = message_with(attachment)
            start = time.perf_counter()
            post(client, message)
            return time.perf_counter() - start, len(message)

        sample = _throughput(server, post_new)
        server.empty()
        return sample

    return {
        SUBJECT: partial(trial, MailClient.post),
        BLOB: partial(trial, MailClient.upload),
    }


def _start(stage: Stage, settings: Sequence[str]) -> Onehop:
    server = Onehop(stage, settings)
    with closing(MailClient(server.port)) as client:
        client.create_inbox()
    return server


def _download_all(server: Onehop, contents: dict[str, bytes]) -> Sample:
    def one_pass(client: MailClient) -> tuple[float, int]:
        replies: list[Reply] = [client.download(*item) for item in contents.items()]
        return sum(reply.seconds for reply in replies), sum(map(len, contents.values()))

    return _throughput(server, one_pass)


def _throughput(
    server: Onehop, step: Callable[[MailClient], tuple[float, int]]
) -> Sample:
    """A step gives the seconds and the bytes of its requests."""
    seconds, size = 0.0, 0
    with closing(MailClient(server.port)) as client:
        while seconds < server.stage.seconds:
            spent, moved = step(client)
            seconds += spent
            size += moved
    return {Metric.THROUGHPUT: size / MIB / seconds}
