"""The status page in headless Chromium."""

import json
import shutil

from playwright.sync_api import Page, expect, sync_playwright
from serving import PATIENCE, Server, ServerTest, token_setting

HOUR = 3_600_000
MARKUP = "<img src=x onerror=alert(1)></script>&amp;\"'/?#"

expect.set_options(timeout=PATIENCE * 1000)


def choose(page: Page, selector: str) -> None:
    page.get_by_label("Series", exact=True).fill(selector)
    page.keyboard.press("Enter")


class StatusPage(ServerTest):
    def open(self, server: Server) -> Page:
        """Fails the test on an error in the page's code, a breach of its policy, or a request elsewhere."""
        chromium = shutil.which("chromium")
        self.assertIsNotNone(chromium, "scripts/setup test installs Chromium")
        browser = self.enterContext(sync_playwright()).chromium.launch(
            executable_path=chromium
        )
        self.addCleanup(browser.close)
        page = browser.new_page()
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on(
            "console",
            lambda line: (
                None if "Failed to load" in line.text else faults.append(line.text)
            ),
        )
        page.on(
            "request",
            lambda sent: (
                None if sent.url.startswith(server.url) else faults.append(sent.url)
            ),
        )
        self.addCleanup(self.assertEqual, faults, [])
        reply = page.goto(server.url)
        assert reply
        self.assertIn("default-src 'none'", reply.headers["content-security-policy"])
        return page

    def test_asks_for_a_token_and_then_shows_the_server(self) -> None:
        server = self.serve(token_setting("secret"), "cache.size=0")
        server.token = "secret"
        points = [[i * HOUR // 4, i % 4] for i in range(2000)]
        server.send_json(
            "POST /v1/series", {"series": [{"name": "charted", "points": points}]}
        )
        blob = server.ask("POST /v1/blobs/page", b"x").headers["Location"]

        page = self.open(server)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#refusal")).to_contain_text("Refused")
        expect(page.locator("main")).to_be_hidden()
        page.get_by_label("Token").fill("secret")
        page.keyboard.press("Enter")

        expect(page.locator("#state")).to_have_text("Ready")
        expect(page.locator("#ring")).to_contain_text("1 / 1")
        expect(page.locator("#ring td .state")).to_have_text("up")
        expect(page.locator("#jobs")).to_contain_text("garbage collection")
        expect(page.locator("#known option[value=charted]")).to_be_attached()
        choose(page, "charted")
        expect(page.locator("#caption")).to_contain_text("charted: 1h averages")
        band, line = page.evaluate(
            "[...document.querySelectorAll('#chart path')].map((path) => path.getBBox().height)"
        )
        self.assertGreater(band, 150)  # from 0 to 3, around a level average
        self.assertLess(line, 10)
        page.locator("#chart").hover()
        expect(page.locator("#readout")).to_contain_text("1.5 (0 to 3)")

        for _ in range(7):
            server.ask(f"GET {blob}")
        row = page.locator("#routes tr", has_text="/v1/blobs/{bucket}/{id}")
        expect(row.locator("td").last).to_have_text("7")
        expect(page.locator("#reads .figure")).to_have_text("100%")

        page.set_viewport_size({"width": 360, "height": 740})
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", light)

        server.stop()
        expect(page.locator("#state")).to_have_text("Unreachable")

    def test_markup_in_any_name_stays_text_and_any_value_is_drawn(self) -> None:
        server = self.serve()
        series = {
            "name": MARKUP,
            "labels": {MARKUP: MARKUP},
            "points": [[0, 1], [1, "NaN"], [2, 1e308]],
        }
        server.send_json("POST /v1/series", {"series": [series]})
        page = self.open(server)
        quoted = json.dumps(MARKUP)
        choose(page, quoted)
        expect(page.locator("#caption")).to_contain_text(
            f"{quoted}{{{quoted}={quoted}}}: raw"
        )
        expect(page.locator("#chart .line")).to_have_count(1)

        edges = [[0.0], [5e-324], [1.79e308], [-1.79e308, 1.79e308], [1.0, 1 + 2e-16]]
        for i, values in enumerate(edges):
            points = list(enumerate(values))
            server.send_json(
                "POST /v1/series", {"series": [{"name": f"edge{i}", "points": points}]}
            )
            choose(page, f"edge{i}")
            expect(page.locator("#caption")).to_contain_text(f"edge{i}: raw")

        # Cassandra and the server choose the other names. Here every text of a real reply is markup.
        def marked(value: object) -> object:
            if isinstance(value, dict):
                return {key: marked(member) for key, member in value.items()}
            if isinstance(value, list):
                return [marked(item) for item in value]
            return MARKUP if isinstance(value, str) else value

        status = server.ask("GET /v1/status").json() | {"trouble": ""}
        status["jobs"][0]["step"] = {"name": "", "done": 1, "total": 2}
        page.route("**/v1/status?*", lambda route: route.fulfill(json=marked(status)))
        for place in (
            "#about",
            "#trouble",
            "#cluster",
            "#ring svg",
            "#ring table",
            "#jobs",
            "#routes",
        ):
            expect(page.locator(place)).to_contain_text(MARKUP)
        expect(page.locator("img")).to_have_count(0)
