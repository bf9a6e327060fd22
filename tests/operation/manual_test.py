"""The package holds a server that does what the README and the getting-started page show."""

import re
import time
import unittest
from pathlib import Path

from driver.programs import ROOT
from driver.servers import free_port
from driver.soak.members import Instance
from operating import BUILD, OperationTest, blocks

PREAMBLE = (
    "PATH=$PWD/root/usr/bin:$PATH; trap 'kill $(jobs -p) || true' ERR; trap wait EXIT"
)
SELECTOR = re.compile(r"(onehop_\w+)(?:\{(.*?)\})?")


def unmatched_selectors(rules: str, metrics: str) -> list[str]:
    """Those for which no sample has the name, the labels, and the values asked for with `=`."""
    samples = [line for line in metrics.splitlines() if not line.startswith("#")]
    return [
        selector[0]
        for selector in SELECTOR.finditer(rules)
        if not any(
            re.match(rf"{selector[1]}\b", sample)
            and all(
                matcher.partition("~")[0] in sample
                for matcher in (selector[2] or "").split(", ")
            )
            for sample in samples
        )
    ]


class Manual(OperationTest):
    def test_the_packaged_server(self) -> None:
        deb = self.shell(f"'{ROOT}/scripts/package' '{BUILD}'").strip()
        self.shell(f"dpkg-deb --extract '{deb}' root; cp '{ROOT}/LICENSE' .")
        self.check_package(deb)
        data = f"--data-dir={self.folder}/onehop-data"
        packaged = self.serve(
            f"--config={self.folder}/root/etc/onehop/onehop.toml",
            "--set=indexes.max_pairs=10",
            data,
            command=(self.folder / "root/usr/bin/onehop", "serve"),
        )
        self.replay("docs/getting-started.md", packaged.port)
        self.check_alert_rules(packaged)

        # scripts/run builds and runs the release build, which only a test of that build can afford.
        if BUILD == ROOT / "build":
            checkout = self.serve(data, command=[ROOT / "scripts/run"])
            self.replay("README.md", checkout.port)

    def check_package(self, deb: str) -> None:
        depends = self.shell(f"dpkg-deb --field '{deb}' Depends")
        for package in ("libssl3", "libgmime-3.0-0", "openjdk-17-jre-headless"):
            self.assertIn(package, depends)
        root = self.folder / "root"
        config = (root / "etc/onehop/onehop.toml").read_text()
        self.assertIn('data_dir = "/var/lib/onehop"', config)
        self.assertTrue((root / "usr/lib/systemd/system/onehop.service").exists())

    def replay(self, page: str, port: int) -> None:
        """Lines after `$ ` and their continuations are commands, and the rest is their output."""
        transcript = "".join(blocks(page, "console")).replace(":8080", f":{port}")
        transcript = transcript.replace(":8443", f":{free_port()}")
        command = re.compile(r"^\$ ((?:.*[\\|]\n)*.*\n)", re.MULTILINE)
        script = "".join(command.findall(transcript))
        output = self.shell(f"{PREAMBLE}\n{script}")
        self.assertEqual(output, command.sub("", transcript))

    def check_alert_rules(self, server: Instance) -> None:
        rules = (self.folder / "root/usr/share/onehop/alerts.yml").read_text()
        client = self.client(server)
        # An index has a metric only once a sweep has found it nearly full.
        client.ask("PUT /v1/indexes/crowded")
        for key in range(9):
            client.ask(f"PUT /v1/indexes/crowded/keys/{key}", b"value")
        deadline = time.monotonic() + 60
        while missing := unmatched_selectors(
            rules, metrics := client.ask("GET /metrics").body.decode()
        ):
            self.assertLess(time.monotonic(), deadline, f"no sample for {missing}")
            time.sleep(0.2)
        self.assertNotIn("onehop_onehop_", metrics)
        for wrong in ("onehop_gc_runs", 'onehop_gc_runs_total{outcome="lost"}'):
            self.assertEqual(unmatched_selectors(wrong, metrics), [wrong])

    def test_links_lead_somewhere(self) -> None:
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
            for link in re.findall(r"\]\((?!https?:)(.+?)\)", page.read_text()):
                with self.subTest(page=page.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_index_has_every_page(self) -> None:
        index = (ROOT / "docs/README.md").read_text()
        for page in ROOT.glob("docs/[a-z]*.md"):
            self.assertIn(f"({page.name})", index)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


if __name__ == "__main__":
    unittest.main()
