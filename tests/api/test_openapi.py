"""schemathesis holds the running server to the document that it serves."""

import json
import subprocess
import sys
from email.message import EmailMessage
from pathlib import Path

from serving import FULL, Server, ServerTest, token_setting

# Left out: checks that expect all that fits a schema to be accepted, which cursors, hashes and times rule
# out, and that expect a 404 after a DELETE, where the contract has 204 or an empty list.
CHECKS = ["--checks=all", "--exclude-checks=positive_data_acceptance,use_after_free"]


def fill(server: Server) -> dict[str, dict[str, str]]:
    """Stores something of each kind, and gives its parameters by the start of its paths."""
    blob = server.ask("POST /v1/blobs/kept", b"").json()["id"]
    server.ask("PUT /v1/indexes/kept")
    server.ask("PUT /v1/indexes/kept/keys/kept", b"value")
    points = [[0, 1.5], [1, "NaN"], [7_200_000, "-Inf"]]
    server.send_json(
        "POST /v1/series", {"series": [{"name": "kept", "points": points}]}
    )
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Date"] = (
        "Ann <a@example.org>",
        "b@example.org",
        "1 Mar 2026 12:00 +0100",
    )
    mail.set_content("text")
    mail.add_attachment(b"bytes", "image", "png", filename="a.png")
    server.ask("PUT /v1/mailboxes/kept", Onehop_User="ann")
    message = server.ask(
        "POST /v1/mailboxes/kept/messages", bytes(mail), Onehop_User="ann"
    ).json()
    server.send_json(
        "PUT /v1/users/kept", {"region": "FR", "emails": ["a@example.org"]}
    )
    server.send_json("PUT /v1/users/friend", {"phones": ["+33612345678"]})
    fields = {
        "first_name": "Zoë",
        "birthday": "2000-02-29",
        "phones": ["06 12 34 56 78"],
    }
    contact = server.send_json("POST /v1/users/kept/contacts", fields).json()["id"]
    return {
        "/v1/users": {"user": "kept", "id": contact},
        "/v1/blobs": {"bucket": "kept", "id": blob},
        "/v1/indexes": {"index": "kept", "key": "kept"},
        "/v1/series": {"name": "kept"},
        "/v1/(mailboxes|messages)": {
            "Onehop-User": "ann",
            "mailbox": "kept",
            "id": message["id"],
        },
        "/v1/attachments": {
            "Onehop-User": "ann",
            "id": message["attachments"][0]["id"],
        },
    }


class OpenApi(ServerTest):
    def generate(self, server: Server, config: str, *options: str) -> None:
        (self.folder / "schemathesis.toml").write_text(config)
        command = [
            str(Path(sys.executable).with_name("schemathesis")),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += [
            f"--header=Authorization: Bearer {server.token}",
            "--seed=1",
            "--generation-database=none",
        ]
        command += [
            "--suppress-health-check=all",
            "--max-redirects=0",
            *CHECKS,
            *options,
        ]
        self.assertEqual(
            subprocess.run(command, cwd=self.folder, check=False).returncode, 0
        )

    def test_no_reply_is_a_5xx_or_departs_from_the_document(self) -> None:
        server = self.serve(token_setting("secret"), "cassandra.keyspace=generated")
        server.token = "secret"

        # A generator cannot guess ids, so one run is given those of real data, and may not delete it.
        config = "".join(
            f'[[operations]]\ninclude-path-regex = "^{start}"\n[operations.parameters]\n'
            + "".join(
                f"{name} = {json.dumps(value)}\n" for name, value in parameters.items()
            )
            for start, parameters in fill(server).items()
        )
        examples = f"--max-examples={200 if FULL else 3}"
        self.generate(
            server,
            config,
            "--phases=examples,fuzzing",
            "--mode=positive",
            "--exclude-method=DELETE",
            examples,
        )
        self.generate(
            server,
            "",
            "--phases=coverage,fuzzing" + (",stateful" if FULL else ""),
            examples,
        )

        routes = server.ask("GET /v1/status").json()["routes"]
        self.assertEqual(
            [route for route in routes if max(route["statuses"]) >= "500"], []
        )
        # So the replies that matter have been checked, and not only errors.
        succeeded = {
            (route["method"], route["route"])
            for route in routes
            if min(route["statuses"]) < "300"
        }
        for path, operations in server.ask("GET /openapi.json").json()["paths"].items():
            if "get" in operations:
                self.assertIn(("GET", path), succeeded)
