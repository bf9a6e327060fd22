"""The limits of docs/limits.md, tried on a server whose memory the kernel caps. Every reply has a deadline."""

import itertools
import os
import socket
import time
from base64 import b64encode

from serving import Reply, Server, ServerTest, wait_for

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# A sanitizer's shadow memory would count.
CAP = (
    [] if os.environ.get("ONEHOP_TEST_SANITIZE") else ["prlimit", f"--data={768 * MIB}"]
)


def varint(number: int) -> bytes:
    return (
        bytes([number])
        if number < 128
        else bytes([number & 127 | 128]) + varint(number >> 7)
    )


def snappy(plain: bytes) -> bytes:
    return varint(len(plain)) + b"\xfc" + (len(plain) - 1).to_bytes(4, "little") + plain


def puts(count: int, size: int = 1) -> object:
    value = b64encode(bytes(size)).decode()
    return {
        "ops": [
            {"op": "put", "key": b64encode(b"%d" % i).decode(), "value": value}
            for i in range(count)
        ]
    }


def points(name: str, count: int = 1, **labels: str) -> object:
    return {
        "series": [
            {"name": name, "labels": labels, "points": [[i, 0] for i in range(count)]}
        ]
    }


class Limits(ServerTest):
    server: Server

    def start(self, *settings: str) -> Server:
        self.server = self.serve(
            "server.threads=1", "server.cpu_threads=2", *settings, launcher=CAP
        )
        return self.server

    def expect(self, outcome: str, reply: Reply) -> None:
        self.assertEqual(reply.outcome(), outcome, reply.body[:300])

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
        chunked = "POST /v1/blobs/a HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1;"
        self.expect(
            "400 malformed-body", Reply.receive(self.begin(chunked, b"x" * MIB))
        )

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

    def test_blobs_and_indexes(self) -> None:
        server = self.start("blobs.max_size=1MiB", "indexes.max_pairs=1500")
        self.expect(
            "413 too-large", server.ask("POST /v1/blobs/b", iter([bytes(MIB), b"x"]))
        )
        for line, longest, within, beyond in [
            ("POST /v1/blobs/", 128, "201", "400 bad-name"),
            ("PUT /v1/indexes/", 255, "201", "400 bad-name"),
            (f"PUT /v1/indexes/{'n' * 255}/keys/", 1024, "204", "400 bad-key"),
        ]:
            self.expect(within, server.ask(line + "n" * longest))
            self.expect(beyond, server.ask(line + "n" * (longest + 1)))

        index = "/v1/indexes/" + "n" * 255
        self.expect(
            "400 bad-field", server.send_json(f"POST {index}/batch", puts(1001))
        )
        self.expect(
            "413 too-large", server.send_json(f"POST {index}/batch", puts(65, 64 * KIB))
        )
        self.expect("204", server.send_json(f"POST {index}/batch", puts(1000)))
        self.assertEqual(
            len(server.ask(f"GET {index}/keys?limit=9999").json()["items"]), 1000
        )
        keys = itertools.count()
        wait_for(
            lambda: any(
                server.ask(f"PUT {index}/keys/k{next(keys)}").status == 409
                for _ in range(100)
            )
        )

    def test_mail(self) -> None:
        server = self.start()

        def post(message: bytes) -> Reply:
            return server.ask(
                "POST /v1/mailboxes/box/messages", message, Onehop_User="ann"
            )

        def multipart(number: int) -> bytes:
            return b"Content-Type: multipart/mixed; boundary=%dx\r\n\r\n--%dx\r\n" % (
                number,
                number,
            )

        self.expect(
            "400 bad-name",
            server.ask("PUT /v1/mailboxes/" + "n" * 256, Onehop_User="ann"),
        )
        self.expect(
            "400 bad-name", server.ask("PUT /v1/mailboxes/box", Onehop_User="n" * 256)
        )
        self.expect(
            "400 bad-field",
            server.send_json(
                "PUT /v1/mailboxes/box", {"readers": ["a"] * 1001}, Onehop_User="ann"
            ),
        )
        self.expect("201", server.ask("PUT /v1/mailboxes/box", Onehop_User="ann"))
        self.expect(
            "413 too-large", post(multipart(0) + b"\r\n\r\n--0x\r\n" * 1_000_000)
        )
        self.expect("413 too-large", post(b"".join(map(multipart, range(100_000)))))
        self.expect("413 too-large", post(b"A: b\r\n" * MIB + b"\r\n"))
        self.expect(
            "413 too-large", post(b"Subject: " + b"=?a?q?x " * 100_000 + b"\r\n\r\n")
        )
        self.assertEqual(post(b"To: " + b"a:" * 100_000 + b"\r\n\r\n").json()["to"], [])
        named = post(
            b"Content-Disposition: attachment; filename=" + b"n" * 5000 + b"\r\n\r\nx"
        ).json()
        self.assertEqual(len(named["attachments"][0]["name"]), 1000)

        large = post(b"Subject: " + b"x" * 900_000 + b"\r\n\r\n").json()["id"]
        for count, outcome in (1000, "413 too-large"), (1001, "400 bad-field"):
            self.expect(
                outcome,
                server.send_json(
                    "POST /v1/messages/get", {"ids": [large] * count}, Onehop_User="ann"
                ),
            )

    def test_contacts(self) -> None:
        server = self.start("contacts.max_per_user=300")
        create = "POST /v1/users/ann/contacts"
        for outcome, line, body in [
            ("400 bad-name", "PUT /v1/users/" + "n" * 256, {}),
            ("400 bad-field", "PUT /v1/users/ann", {"emails": ["a@" + "b" * 4 * KIB]}),
            ("400 bad-field", create, {"address": "x" * (16 * KIB + 1)}),
            ("400 bad-field", create, {"phones": ["1"] * 51}),
            ("400 bad-field", create, [{}] * 10_001),
            ("201", create, [{"address": "x" * 8 * KIB}] * 300),
            ("409 too-many-contacts", create, {}),
        ]:
            self.expect(outcome, server.send_json(line, body))
        for path in "contacts", "changes":
            page = server.ask(f"GET /v1/users/ann/{path}?limit=1000").json()
            self.assertLess(len(page["items"]), 300)
            self.assertTrue(page["next"])

    def test_series(self) -> None:
        server = self.start("series.max_query_points=100", "series.max_query_series=2")
        for outcome, body in [
            ("400 bad-name", points("n" * 257)),
            ("400 bad-name", points("n", 1, **{f"l{i}": "v" for i in range(65)})),
            ("400 bad-name", points("n", long="v" * 8 * KIB)),
            (
                "400 bad-point",
                {"series": [{"name": "n", "points": [[7258118400000, 0]]}]},
            ),
            (
                "413 too-large",
                {"series": [{"name": "n", "points": [[0, 0]] * 2_000_001}]},
            ),
            (
                "413 too-large",
                {
                    "series": [
                        {"name": f"n{i}", "points": [[0, 0]]} for i in range(100_001)
                    ]
                },
            ),
            ("200", points("long", 101)),
            *(("200", points("wide", host=host)) for host in "abc"),
        ]:
            self.expect(outcome, server.send_json("POST /v1/series", body))
        self.expect(
            "413 too-large", server.ask("POST /v1/series/n", b"0,0\n" * 16 * MIB)
        )
        self.expect(
            "400 bad-point", server.ask("POST /v1/series/n", b"0," + b"0" * 60 * MIB)
        )
        self.expect(
            "400 query-too-broad", server.ask("GET /v1/series/long?resolution=raw")
        )
        self.expect("400 query-too-broad", server.ask("GET /v1/series/wide"))

        server = self.start("series.max_backlog=1000")
        wait_for(
            lambda: (
                server.send_json("POST /v1/series", points("flood", 50_000)).outcome()
                == "503 sealing-behind"
            )
        )
