"""The limits of docs/limits.md on what the stores hold."""

import itertools
from base64 import b64encode

from prometheus import EQUALS, query, series, snappy
from serving import KIB, MIB, CappedTest, Reply, wait_for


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


class StoreLimits(CappedTest):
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
        self.expect(
            "413 too-large",
            server.send_json(f"POST {index}/batch", puts(1, 64 * KIB + 1)),
        )
        for count, outcome in (1000, "200"), (1001, "400 bad-field"):
            self.expect(
                outcome,
                server.send_json(f"POST {index}/get", {"keys": ["AA=="] * count}),
            )
        self.expect("204", server.send_json(f"POST {index}/batch", puts(1000)))
        self.assertEqual(
            len(server.ask(f"GET {index}/keys?limit=9999").json()["items"]), 1000
        )
        self.expect("204", server.send_json(f"POST {index}/batch", puts(63, 64 * KIB)))
        for key in "00", "01", "02":
            server.ask(f"PUT {index}/keys/{key}", bytes(64 * KIB))
        self.assertLess(
            len(server.ask(f"GET {index}/keys?limit=1000").json()["items"]), 1000
        )
        keys = itertools.count()
        wait_for(
            lambda: any(
                server.ask(f"PUT {index}/keys/k{next(keys)}").status == 409
                for _ in range(100)
            )
        )

    def test_the_size_of_an_index(self) -> None:
        server = self.start("indexes.max_size=1MiB")
        index = "/v1/indexes/heavy"
        server.ask(f"PUT {index}")
        self.expect("204", server.send_json(f"POST {index}/batch", puts(15, 64 * KIB)))
        wait_for(lambda: server.ask(f"GET {index}").json()["measured"]["pairs"] == 15)
        self.expect("204", server.ask(f"PUT {index}/keys/last", bytes(64 * KIB)))
        wait_for(
            lambda: server.ask(f"PUT {index}/keys/more").outcome() == "409 index-full"
        )
        self.expect("200", server.ask(f"GET {index}/keys/last"))
        self.expect("204", server.ask(f"DELETE {index}/keys/last"))
        wait_for(lambda: server.ask(f"PUT {index}/keys/more").status == 204)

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
        for members in "readers", "writers":
            self.expect(
                "400 bad-field",
                server.send_json(
                    "PUT /v1/mailboxes/box", {members: ["a"] * 1001}, Onehop_User="ann"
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

    def test_bodies_being_read_share_the_memory_for_mail(self) -> None:
        server = self.start("mail.memory=1MiB")
        server.ask("PUT /v1/mailboxes/wordy", Onehop_User="ann")
        # Alone, it may pass the limit.
        message = b"Subject: Long\r\n\r\n" + b"word\r\n" * 4 * MIB
        posted = server.ask(
            "POST /v1/mailboxes/wordy/messages", message, Onehop_User="ann"
        )
        line = f"GET /v1/messages/{posted.json()['id']}/body"
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nOnehop-User: ann\r\n\r\n"
        with server.connect() as deaf:
            deaf.sendall(head.encode())
            self.assertEqual(deaf.recv(12), b"HTTP/1.1 200")
            self.expect("503 overloaded", server.ask(line, Onehop_User="ann"))
        wait_for(lambda: server.ask(line, Onehop_User="ann").status == 200)

    def test_contacts(self) -> None:
        server = self.start("contacts.max_per_user=300")
        create = "POST /v1/users/crowded/contacts"
        for outcome, line, body in [
            ("400 bad-name", "PUT /v1/users/" + "n" * 256, {}),
            (
                "400 bad-field",
                "PUT /v1/users/crowded",
                {"emails": ["a@" + "b" * 4 * KIB]},
            ),
            ("400 bad-field", create, {"address": "x" * (16 * KIB + 1)}),
            ("400 bad-field", create, {"phones": ["1"] * 51}),
            ("400 bad-field", create, [{}] * 10_001),
            ("201", create, [{"address": "x" * 8 * KIB}] * 300),
            ("409 too-many-contacts", create, {}),
        ]:
            self.expect(outcome, server.send_json(line, body))
        for path in "contacts", "changes":
            page = server.ask(f"GET /v1/users/crowded/{path}?limit=1000").json()
            self.assertLess(len(page["items"]), 300)
            self.assertTrue(page["next"])

    def test_pages_of_changes_and_matches(self) -> None:
        server = self.start()
        known = {"emails": ["known@example.org"]}
        server.send_json("PUT /v1/users/known", known)
        since = server.ask("GET /v1/users/busy/changes").json()["since"]
        server.send_json("POST /v1/users/busy/contacts", [known] * 251)
        for target in f"changes?limit=1000&since={since}", "matches?limit=1000":
            page = server.ask(f"GET /v1/users/busy/{target}").json()
            self.assertEqual(len(page["items"]), 250)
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
        self.expect(
            "400 query-too-broad", server.ask("DELETE /v1/series/wide?all=true")
        )
        for name in "long", "wide":
            read = snappy(query(("__name__", EQUALS, name)))
            self.expect("400 query-too-broad", server.ask("POST /api/v1/read", read))
        for write in (
            series("n", 2_000_001),
            b"".join(series(f"n{i}", 1) for i in range(100_001)),
        ):
            self.expect(
                "413 too-large", server.ask("POST /api/v1/write", snappy(write))
            )

        server = self.start("series.max_backlog=1000")
        wait_for(
            lambda: (
                server.send_json("POST /v1/series", points("flood", 50_000)).outcome()
                == "503 sealing-behind"
            )
        )
