"""Usage: tidy.py BUILD_FOLDER CACHE_FOLDER FILE...

Runs clang-tidy on each file that has changed since it last passed. A pass is
remembered under a hash of the file, the project's headers that it reaches, its
compile command, the configuration and clang-tidy's version.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from includes import includes

CLANG_TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-Wthread-safety"]
# The compile commands are GCC's.
CLANG_TIDY += ["--extra-arg=-Wno-unknown-warning-option"]


@functools.cache
def included_files(file: Path, build: Path) -> list[Path]:
    roots = [file.parent, Path("src"), Path(), *build.glob("proto"), *build.glob("src/*")]
    paths = (root / name for _, name in includes(file) for root in roots)
    return [path for path in paths if path.is_file()]


def fingerprint(file: Path, build: Path, context: str) -> str:
    inputs = {file}
    queue = [file]
    while queue:
        found = set(included_files(queue.pop(), build)) - inputs
        inputs |= found
        queue += found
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

    markers = {file: marker(file) for file in files}
    stale = [file for file in files if not markers[file].exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(check, stale)).count(False)
    print(f"clang-tidy: {len(stale)} checked, {len(files) - len(stale)} unchanged, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
