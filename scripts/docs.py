"""Checks the manual's links and snippets, for scripts/check-docs.

Each paragraph of a ```cpp or ```cmake block must stand in a source file, spacing and comments aside.
A line "// ..." also ends a paragraph. Code that is not meant to compile goes in a ```text block.
"""
import re
import subprocess
import sys
from pathlib import Path


def tracked(*patterns):
    return [Path(name) for name in subprocess.check_output(["git", "ls-files", *patterns], text=True).splitlines()]


def squeezed(code):
    return re.sub(r"//.*|\s", "", code)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def problems(page, sources):
    text = page.read_text()
    for block in re.findall(r"^ *```(?:cpp|c\+\+|cmake)\n(.*?)^ *```", text, re.M | re.S):
        for paragraph in re.split(r"\n *(?:// \.\.\.)?\n", block):
            code = squeezed(paragraph)
            if not any(code in source for source in sources):
                yield f"this snippet is in no source file:\n{paragraph}"

    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.S)
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"dead link: {link}"


sources = [squeezed(path.read_text()) for path in tracked("*.cpp", "*.hpp", "*CMakeLists.txt")]
found = [f"{page}: {problem}" for page in tracked("*.md") for problem in problems(page, sources)]
sys.exit("\n".join(found) or None)
