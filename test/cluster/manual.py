# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's `console` blocks, and whether real output agrees with them.

docs/development.md says how to write one. test/cli uses this too, so it imports nothing of lab.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

TOP = Path(__file__).resolve().parents[2]

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:,\d{3})*(?:\.\d+)?)(?!\w|\.\d)")
# Dates, times, spans of time such as `3h 5m`, lock times, and the ids of changes of usage.
_FREE = re.compile(r"\b(\d{4}-\d\d-\d\d(T[\d:]{8})?|\d+[dhms]( \d+[hms])*|[\d.]+ ms|[\da-f]{12})\b")


@dataclass(frozen=True)
class Example:
    user: str
    command: str
    output: str


def pages_in(top: Path) -> list[Path]:
    return [top / "README.md", *sorted((top / "docs").glob("*.md"))]


def examples(page: Path) -> dict[str, list[Example]]:
    """The page's commands in order, by the scene that their block names."""
    found: dict[str, list[Example]] = {}
    for scene, block in re.findall(r"^```console *(.*?)\n(.*?)^```", page.read_text(), re.M | re.S):
        before, *parts = re.split(r"^(\w*)\$ ((?:.*\\\n)*.*)\n", block, flags=re.M)
        assert parts and not before, f"{page.name}: a console block must start with a command"
        found.setdefault(scene, []).extend(
            Example(user or "root", command, output)
            for user, command, output in zip(parts[::3], parts[1::3], parts[2::3]))
    return found


def pages_and_scenes(live: bool) -> list[tuple[str, str]]:
    """Each page with each of its scenes. The name of an offline scene starts with `offline`."""
    return [(str(page.relative_to(TOP)), scene) for page in pages_in(TOP)
            for scene in examples(page) if scene.startswith("offline") != live]


def same_on_a_cluster(shown: str, real: str) -> bool:
    """Times and ids are free. Usage and age go on growing, so figures may be 1% off."""
    one, other = (_NUMBER.split(" ".join(_FREE.sub("*", line).split())) for line in (shown, real))
    return one[::2] == other[::2] and all(
        math.isclose(float(a.replace(",", "")), float(b.replace(",", "")), rel_tol=0.01)
        for a, b in zip(one[1::2], other[1::2]))


def agrees(shown: list[str], real: list[str], same: Callable[[str, str], bool]) -> bool:
    """A shown line `...` stands for any number of real ones."""
    if not shown:
        return not real
    if shown[0] == "...":
        return any(agrees(shown[1:], real[at:], same) for at in range(len(real) + 1))
    return bool(real) and same(shown[0], real[0]) and agrees(shown[1:], real[1:], same)


def check(page: str, scene: str, run: Callable[[str, str], str],
          same: Callable[[str, str], bool]) -> None:
    """`run` takes a shell script and a user, and returns what it printed."""
    wrong = []
    for each in examples(TOP / page)[scene]:
        real = run(f"exec 2>&1\n{each.command}", each.user)
        if not agrees(each.output.splitlines(), [it.rstrip() for it in real.splitlines()], same):
            wrong.append(f"$ {each.command}\n{real}")
    assert not wrong, f"{page} shows other output than this:\n" + "".join(wrong)


def broken_links(top: Path) -> list[str]:
    """Those that lead to no file or heading, in the source tree or an installed manual."""
    def prose(page: Path) -> str:
        return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)

    def anchors(page: Path) -> set[str]:
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}

    broken = []
    for page in pages_in(top):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / file if file else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {file}#{anchor}")
    return broken
