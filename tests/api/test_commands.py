"""`onehop --help` and `onehop token`."""

import re
import shlex
import tomllib

from serving import ServerTest, cassandra, onehop


class Commands(ServerTest):
    def test_every_command_has_an_example_that_parses(self) -> None:
        def check(*command: str) -> None:
            text = onehop(*command, "--help").stdout
            examples = re.findall(
                r"^(?:Example: |  )onehop ([^>\n]+)", text, re.MULTILINE
            )
            self.assertTrue(examples, command)
            for example in examples:
                self.assertIn(example, onehop("--help").stdout)
                # The missing file stops it after the command line has been accepted.
                words = shlex.split(re.sub(r"--(config|cassandra) \S+", "", example))
                words.append(f"--cassandra={cassandra()}")
                self.assertIn(
                    "absent.toml",
                    onehop(*words, f"--config={self.folder}/absent.toml").stderr,
                )
            for name in re.findall(
                r"^  (\w+)  ", text.partition("Subcommands:")[2], re.MULTILINE
            ):
                check(*command, name)

        check()

    def test_a_token_is_printed_apart_from_its_entry(self) -> None:
        user = 'o"neil\\é'
        made = onehop(
            "token", "app", "--role=write", "--stores=mail,contacts", "--user", user
        )
        self.assertRegex(made.stderr, r"^onehop_[0-9a-f]{64}\n$")
        self.assertNotIn(made.stderr[7:20], made.stdout)
        entry = tomllib.loads(made.stdout)["auth"]["tokens"]["app"]
        self.assertEqual(
            [entry["role"], entry["stores"], entry["user"]],
            ["write", ["mail", "contacts"], user],
        )
        self.assertIn('role = "read"', onehop("token").stdout)

        (self.folder / "taken.toml").write_text(made.stdout)
        for wrong in (
            ["a.b"],
            ["--role=root"],
            ["--stores="],
            ["app", f"--config={self.folder}/taken.toml"],
        ):
            refused = onehop("token", *wrong)
            self.assertEqual((refused.returncode, refused.stdout), (2, ""), wrong)
