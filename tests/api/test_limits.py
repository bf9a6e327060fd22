"""The limits of docs/limits.md on requests and clients."""

import itertools
import socket
import time

from prometheus import snappy, varint
from serving import GIB, KIB, MIB, CappedTest, Reply, wait_for


class HttpLimits(CappedTest):
    def begin(self, text: str, body: bytes = b"") -> socket.socket:
        connection: socket.socket = self.enterContext(self.server.connect())
        connection.sendall(text.encode() + body)
        return connection

    def announce(self, line: str, length: int, body: bytes = b"") -> socket.socket:
        headers = f"Host: localhost\r\nOnehop-User: ann\r\nContent-Length: {length}\r\n"
        return self.begin(f"{line} HTTP/1.1\r\n{headers}\r\n", body)

    def test_heads(self) -> None:
        server = self.start()
        self.expect("200", server.ask("GET /healthz", Long="x" * 16_000))
        self.expect("431 headers-too-large", server.ask("GET /healthz", Long="x" * MIB))
        self.expect("414 target-too-long", server.ask("GET /" + "x" * MIB))
        self.expect(
            "431 too-many-headers",
            server.ask("GET /healthz", None, **{f"H{i}": "" for i in range(101)}),
        )
        self.expect("400 bad-target", server.ask("GET " + "/x" * 101))
        labels = "&".join(f"label.l{i}=" for i in range(101))
        self.expect("400 bad-target", server.ask(f"GET /v1/series/n?{labels}"))
        chunked = "POST /v1/blobs/a HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        for extension_or_trailer in "1;", "0\r\nNote: ":
            upload = self.begin(chunked + extension_or_trailer, b"x" * MIB)
            self.expect("400 malformed-body", Reply.receive(upload))

    def test_bodies_and_nesting(self) -> None:
        server = self.start()
        server.ask("PUT /v1/indexes/sized")
        server.ask("PUT /v1/mailboxes/sized", Onehop_User="ann")
        json_routes = {
            "POST /v1/series": 64 * MIB,
            "POST /v1/indexes/sized/get": 6 * MIB,
            "POST /v1/indexes/sized/batch": 6 * MIB,
            "POST /v1/messages/get": MIB,
            "PUT /v1/mailboxes/sized": MIB,
            "PUT /v1/users/sized": MIB,
            "POST /v1/users/sized/contacts": 4 * MIB,
            "PATCH /v1/users/sized/contacts/1": MIB,
            "PUT /v1/admin/statement-log": KIB,
        }
        other_routes = {
            "POST /v1/series/sized": 64 * MIB,
            "POST /api/v1/write": 64 * MIB,
            "POST /api/v1/read": MIB,
            "PUT /v1/indexes/sized/keys/k": 64 * KIB,
            "POST /v1/mailboxes/sized/messages": 128 * MIB,
        }
        for line, limit in (json_routes | other_routes).items():
            with self.subTest(line):
                self.assertEqual(
                    Reply.receive(self.announce(line, limit + 1)).status, 413
                )
                chunks = itertools.chain(
                    itertools.repeat(b" " * 64 * KIB, limit // (64 * KIB)),
                    [b" " * (KIB + 1)],
                )
                self.assertEqual(
                    server.ask(line, chunks, Onehop_User="ann").status, 413
                )
        self.expect(
            "413 too-large",
            Reply.receive(self.announce("POST /v1/blobs/sized", 16 * GIB + 1)),
        )

        for line, limit in json_routes.items():
            for body in (
                b"[" * (limit // 2) + b"]" * (limit // 2),
                b"[" + b"0," * (limit // 2 - 2) + b"0]",
            ):
                self.assertEqual(
                    server.ask(line, body, Onehop_User="ann").status, 400, line
                )
        for depth, outcome in (32, "400 bad-field"), (33, "400 bad-json"):
            self.expect(
                outcome,
                server.ask("POST /v1/indexes/sized/get", b"[" * depth + b"]" * depth),
            )

    def test_compressed_bodies(self) -> None:
        server = self.start()
        for line, limit in ("POST /api/v1/write", 64 * MIB), ("POST /api/v1/read", MIB):
            copies = limit // 64
            bomb = varint(1 + 64 * copies) + b"\0\0" + b"\xfe\1\0" * copies
            self.expect("413 too-large", server.ask(line, bomb))
            self.expect("413 too-large", server.ask(line, varint(4 * GIB - 1)))
            self.expect("400 bad-protobuf", server.ask(line, varint(limit)))
        self.expect(
            "413 too-large", server.ask("POST /api/v1/read", snappy(b"\x0a\0" * 65))
        )
        self.expect(
            "413 too-large",
            server.ask(
                "POST /api/v1/read", snappy(b"\x0a" + varint(514) + b"\x1a\0" * 257)
            ),
        )

    def test_slow_and_idle_clients(self) -> None:
        times = [
            "server.header_timeout",
            "server.idle_timeout",
            "server.stall_timeout",
            "gc.longest_upload",
        ]
        server = self.start(*(f"{setting}=1s" for setting in times))
        blob = server.ask("POST /v1/blobs/slow", bytes(32 * MIB)).headers["Location"]
        silent, idle, deaf = (
            self.begin(""),
            self.announce("GET /healthz", 0),
            self.announce(f"GET {blob}", 0),
        )
        heading, stalled = (
            self.begin("GET / HTTP/1.1\r\n"),
            self.announce("POST /v1/series", 9),
        )
        trickling = self.announce("POST /v1/blobs/slow", MIB + 6, bytes(MIB))
        for _ in range(6):
            time.sleep(0.25)
            trickling.sendall(b"x")
        self.expect("408 upload-too-slow", Reply.receive(trickling))
        self.expect("408 header-timeout", Reply.receive(heading))
        self.expect("408 body-timeout", Reply.receive(stalled))
        self.expect("200", Reply.receive(idle))
        self.assertEqual(silent.recv(1) + idle.recv(1), b"")
        wait_for(lambda: b'status="499"' in server.ask("GET /metrics").body)
        self.assertLess(sum(map(len, iter(lambda: deaf.recv(MIB), b""))), 32 * MIB)

    def test_many_clients(self) -> None:
        server = self.start("server.max_connections=500", "server.max_requests=400")
        uploads = [self.announce("POST /v1/series", 64 * MIB, b"{") for _ in range(400)]
        wait_for(lambda: server.ask("GET /v1/blobs").outcome() == "503 overloaded")
        uploads += [self.begin("") for _ in range(100)]
        self.expect("503 too-many-connections", server.ask("GET /v1/blobs"))
        self.expect("200", server.ask("GET /healthz"))
        for upload in uploads:
            upload.close()
        wait_for(lambda: server.ask("GET /v1/blobs").status == 200)

    def test_many_large_bodies(self) -> None:
        """Together they are far above the cap."""
        server = self.start("server.body_memory=128MiB", "mail.memory=64MiB")
        server.ask("PUT /v1/mailboxes/large", Onehop_User="ann")
        for line in "POST /v1/series", "POST /v1/mailboxes/large/messages":
            uploads = [
                self.announce(line, 30 * MIB + 1, b" " * 30 * MIB) for _ in range(32)
            ]
            self.expect("503 overloaded", Reply.receive(uploads[-1]))
            for upload in uploads:
                upload.close()
