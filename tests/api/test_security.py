"""Tokens and their revocation, HTTPS, and the logs."""

import json
import random
import re
import socket
import ssl
import subprocess
import time

from serving import CAP, Reply, ServerTest, cassandra, onehop, token_setting, wait_for


class Tokens(ServerTest):
    def test_sighup_adds_and_revokes_but_never_opens(self) -> None:
        old, new = onehop("token", "old"), onehop("token", "new")
        config = self.folder / "onehop.toml"
        config.write_text(old.stdout)
        server = self.serve("server.threads=2", flags=[f"--config={config}"])

        def expect(statuses: list[int]) -> None:
            tokens = [old.stderr.strip(), new.stderr.strip(), ""]
            for _ in range(8):  # to reach both threads
                replies = [
                    server.ask("GET /v1/blobs", Authorization=f"Bearer {token}")
                    for token in tokens
                ]
                self.assertEqual([reply.status for reply in replies], statuses)

        expect([200, 401, 401])
        for text, logged, statuses in [
            (new.stdout, "reloaded 1 tokens", [401, 200, 401]),
            (old.stdout + "[broken", "stay as they were", [401, 200, 401]),
            ("", "reloaded 0 tokens", [401, 401, 401]),
        ]:
            config.write_text(text)
            server.reload(logged)
            expect(statuses)

    def test_only_a_server_with_tokens_listens_beyond_loopback(self) -> None:
        refused = onehop("serve", "--listen=0.0.0.0:0", "--cassandra", cassandra())
        self.assertEqual(refused.returncode, 1)
        self.assertIn("`onehop token`", refused.stderr)

        settings = ["server.listen=0.0.0.0:0", token_setting("secret")]
        for allowed, outcome in [("[]", "200"), ("other.example", "403 foreign-host")]:
            server = self.serve(*settings, f"server.allowed_hosts={allowed}")
            self.assertEqual(server.ask("GET /v1/blobs").status, 401)
            self.assertIn("in the clear", server.log())
            server.token = "secret"
            self.assertEqual(
                server.ask("GET /v1/blobs", Host="onehop.example").outcome(), outcome
            )
            self.assertEqual(
                server.ask("GET /v1/blobs", Origin="http://other.example").status, 403
            )


class Https(ServerTest):
    def certify(self) -> ssl.SSLContext:
        """Replaces the files, and gives a client that trusts only the new certificate."""
        request = (
            "openssl req -x509 -subj /CN=localhost -addext subjectAltName=DNS:localhost -noenc"
            " -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key.pem -out chain.pem"
        )
        subprocess.run(
            request.split(), cwd=self.folder, check=True, capture_output=True
        )
        return ssl.create_default_context(cafile=self.folder / "chain.pem")

    def setUp(self) -> None:
        super().setUp()
        self.files = [
            f"server.tls.certificate_file={self.folder}/chain.pem",
            f"server.tls.key_file={self.folder}/key.pem",
        ]
        self.trust = self.certify()

    def test_bodies_of_any_size_pass_whole_even_to_a_slow_reader(self) -> None:
        server = self.serve(*self.files)
        for size, version in [
            (0, "1_3"),
            (16_300, "1_2"),
            (16_384, "1_3"),
            (9_000_001, "1_2"),
            (9_000_001, "1_3"),
        ]:
            self.trust.maximum_version = ssl.TLSVersion[f"TLSv{version}"]
            server.tls = self.trust
            content = random.Random(size).randbytes(size)
            path = server.ask("POST /v1/blobs/tls", content).headers["Location"]
            self.assertEqual(
                server.ask(
                    "POST /v1/blobs/tls", iter([content[:9], content[9:]])
                ).headers["Location"],
                path,
            )
            with server.connect() as connection:
                connection.sendall(
                    f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
                )
                time.sleep(0.3 if size > 1 << 20 else 0)
                self.assertTrue(Reply.receive(connection).body == content, size)

        # More than the server reads at once, so some requests wait inside TLS and not in the kernel.
        with server.connect() as connection, connection.makefile("rb") as replies:
            request = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
            connection.sendall(
                (request + b"\r\n") * 999 + request + b"Connection: close\r\n\r\n"
            )
            self.assertEqual(replies.read().count(b"200 OK"), 1000)

    def test_other_clients_are_told_or_dropped(self) -> None:
        server = self.serve(*self.files, "server.header_timeout=1s", launcher=CAP)
        self.assertEqual(server.ask("GET /healthz").outcome(), "400 https-required")
        with server.connect() as stalled, server.connect() as noisy:
            stalled.sendall(b"\x16\x03\x01\x02\x00\x01")
            noisy.sendall(random.Random(1).randbytes(100))
            for connection in stalled, noisy:
                with connection.makefile("rb") as rest:
                    self.assertLess(len(rest.read()), 16)  # an alert at most
        server.tls = self.trust
        self.assertEqual(server.ask("GET /healthz").status, 200)

    def test_sighup_renews_the_certificate_and_keeps_connections(self) -> None:
        server = self.serve(*self.files)
        server.tls = self.trust
        with server.connect() as earlier:
            renewed = self.certify()
            server.reload("and the certificate")
            self.assertRaises(ssl.SSLCertVerificationError, server.connect)
            earlier.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.assertEqual(Reply.receive(earlier).status, 200)

        chain = (self.folder / "chain.pem").read_text()
        self.certify()
        (self.folder / "chain.pem").write_text(chain)
        server.reload("the certificate stays as it was")
        server.tls = renewed
        self.assertEqual(server.ask("GET /healthz").status, 200)

        refused = onehop(
            "serve",
            "--cassandra",
            cassandra(),
            *(f"--set={file}" for file in self.files),
        )
        self.assertEqual(refused.returncode, 2)
        self.assertIn("key.pem", refused.stderr)


class Logs(ServerTest):
    def test_json_lines_name_each_request_and_no_secret(self) -> None:
        server = self.serve(
            "log.format=json",
            "log.access=true",
            "log.level=debug",
            token_setting("secret"),
        )
        server.token = "secret"
        reply = server.ask("POST /v1/blobs/logged", b"secret", X_Request_Id="mine")
        refusal = server.ask(
            "GET /v1/blobs?cursor=secret", Authorization="Bearer secret2"
        )
        with server.connect() as connection:
            connection.sendall(
                b'GET /"\\\xff HTTP/1.1\r\nHost: localhost\r\nX-Request-Id: odd\r\n\r\n'
            )
            Reply.receive(connection)
        metrics = server.ask("GET /metrics").body.decode()
        server.stop()

        lines = {
            line.get("id"): line for line in map(json.loads, server.log().splitlines())
        }
        expected = {
            "client": "127.0.0.1",
            "token": "t2bb80d53",
            "method": "POST",
            "path": "/v1/blobs/logged",
        }
        expected |= {"route": "/v1/blobs/{bucket}", "message": "request"}
        self.assertEqual(
            lines["mine"],
            lines["mine"] | expected | {"status": 201, "bytes": len(reply.body)},
        )
        self.assertEqual(lines[refusal.headers["X-Request-Id"]]["status"], 401)
        self.assertEqual(lines["odd"]["path"], '/"\\\ufffd')
        self.assertIn("ignoring ONEHOP_UNKNOWN", server.log())
        self.assertNotIn("secret", server.log() + metrics)

        labels = 'method="POST",route="/v1/blobs/{bucket}"'
        self.assertIn(
            f'\nonehop_http_requests_total{{{labels},status="201"}} 1\n', metrics
        )
        self.assertIn(
            f"\nonehop_http_request_duration_seconds_count{{{labels}}} 1\n", metrics
        )

    def test_a_text_line_cannot_be_forged(self) -> None:
        server = self.serve("log.access=true", "log.level=info")
        with server.connect() as connection:
            connection.sendall(b'GET /%0a"\xc2\x9b HTTP/1.1\r\nHost: localhost\r\n\r\n')
            connection.shutdown(socket.SHUT_WR)
            Reply.receive(connection)
        line = wait_for(
            lambda: re.search(
                r"info request id=\w{16} (.*) bytes=\d+ ms=[\d.]+\n", server.log()
            )
        )
        self.assertEqual(
            line[1], r'client=127.0.0.1 token= method=GET path="/%0a\"\x9b" status=404'
        )
