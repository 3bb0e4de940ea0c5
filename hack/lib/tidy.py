"""Usage: tidy.py BUILD_FOLDER CACHE_FOLDER FILE...

Runs clang-tidy on each file that has changed since it last passed. A pass is
remembered under a hash of the file, the project's headers that it reaches, its
compile command, the configuration and clang-tidy's version.

Most of the time goes on headers, so files are first checked several at a time,
as one. Only if such a batch fails is each of its files checked alone.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import includes

CLANG_TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-Wthread-safety"]
# The compile commands are GCC's.
CLANG_TIDY += ["--extra-arg=-Wno-unknown-warning-option"]
BATCH = 16
_DECLARED = re.compile(
    r"^(?!namespace|extern const Rule \w+;)(?:[A-Za-z][^=({;\n]*?[ *&>])?(\w+)(?: ?[({]| =| :|;)",
    re.MULTILINE,
)


@functools.cache
def included_files(file: Path, build: Path) -> list[Path]:
    roots = [file.parent, Path("src"), Path(), *build.glob("proto"), *build.glob("src/*")]
    paths = (root / name for _, name in includes(file) for root in roots)
    return [path for path in paths if path.is_file()]


@functools.cache
def reached_files(file: Path, build: Path) -> frozenset[Path]:
    inputs = {file}
    queue = [file]
    while queue:
        found = set(included_files(queue.pop(), build)) - inputs
        inputs |= found
        queue += found
    return frozenset(inputs)


@functools.cache
def declared_names(file: Path) -> frozenset[str]:
    """Roughly what the file declares outside classes and functions."""
    text = file.read_text() if file.suffix != ".inc" and ".pb." not in file.name else ""
    return frozenset(_DECLARED.findall(text)) - {"TEST", "TEST_F", "TEST_P"}


def batches(files: list[Path], build: Path) -> list[list[Path]]:
    """Groups files whose own names clash with none that another of the group brings."""

    def clashes(a: Path, b: Path) -> bool:
        brought = reached_files(b, build) - reached_files(a, build)
        return any(declared_names(a) & declared_names(other) for other in brought)

    groups: list[list[Path]] = []
    for file in files:
        for group in groups:
            if len(group) < BATCH and not any(clashes(file, f) or clashes(f, file) for f in group):
                group.append(file)
                break
        else:
            groups.append([file])
    return groups


def fingerprint(file: Path, build: Path, context: str) -> str:
    inputs = set(reached_files(file, build))
    inputs.update(config for folder in file.parents for config in folder.glob(".clang-tidy"))
    digest = hashlib.sha256(context.encode())
    for path in sorted(inputs):
        digest.update(b"%s\0%s\0" % (bytes(path), path.read_bytes()))
    return digest.hexdigest()


def main() -> int:
    build, cache, *files = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([CLANG_TIDY[0], "--version"], text=True)
    database = json.loads((build / "compile_commands.json").read_text())
    # Without the repository's own path, so that every checkout shares the cache.
    commands = {Path(e["file"]): e["command"].replace(str(Path.cwd()), "") for e in database}
    whole_commands = {Path(e["file"]): e["command"] for e in database}

    def marker(file: Path) -> Path:
        context = f"{version} {CLANG_TIDY} {commands.get(file.resolve())}"
        return cache / fingerprint(file, build, context)

    def check(file: Path) -> bool:
        argv = [*CLANG_TIDY, "-p", str(build), str(file)]
        result = subprocess.run(argv, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return False
        markers[file].touch()
        return True

    def check_together(group: list[Path]) -> bool:
        flags: dict[str, list[str]] = {}
        for file in group:
            words = shlex.split(whole_commands[file.resolve()])
            for word, following in zip(words, words[1:], strict=False):
                if word == "-isystem":
                    flags[following] = [word, following]
                elif word.startswith(("-I", "-D", "-W", "-std")):
                    flags[word] = [word]
        with tempfile.NamedTemporaryFile("w", suffix=".cc", dir=build) as source:
            source.writelines(f'#include "{file.resolve()}"\n' for file in group)
            source.flush()
            argv = [*CLANG_TIDY, source.name, "--", *(w for flag in flags.values() for w in flag)]
            if subprocess.run(argv, capture_output=True, check=False).returncode != 0:
                return False
        for file in group:
            markers[file].touch()
        return True

    markers = {file: marker(file) for file in files}
    stale = [file for file in files if not markers[file].exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        known = [file for file in stale if file.resolve() in commands]
        list(pool.map(check_together, [group for group in batches(known, build) if group[1:]]))
        alone = [file for file in stale if not markers[file].exists()]
        failed = list(pool.map(check, alone)).count(False)
    print(f"clang-tidy: {len(stale)} of {len(files)} checked, {len(alone)} alone, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
