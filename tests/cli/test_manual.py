import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manuals_commands_run_and_print_what_it_shows(cli):
    shutil.copytree(ROOT / "data", "data")
    page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\$ (?:echo (.*) \| )?probmodels (.*)\n((?:[^$`].*\n)*)", page, re.M)
    assert len(examples) == page.count("\n$ ") > 0
    for echoed, command, shown in examples:
        printed = cli(*shlex.split(command), stdin=" ".join(shlex.split(echoed)))
        assert printed == shown or not shown
