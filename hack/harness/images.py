"""Container images made of this machine's programs, because no registry is in reach."""

import hashlib
import json
import os
import platform
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .lodestone import lodestone_binary
from .process import REPOSITORY, find_program

LODESTONE_REPOSITORY = "localhost/lodestone"
# The archive of hack/release, to run in place of an image of build/lodestone.
RELEASED_IMAGE = os.environ.get("LODESTONE_IMAGE", "")
# The built tree of an earlier release.
EARLIER = os.environ.get("LODESTONE_EARLIER", "")
SCHEDULER_REPOSITORY = "localhost/kube-scheduler"
# The image that objects.pod names. It also serves as the sandbox of each pod.
APP_IMAGE = "app:1"
# The app prints this once it can take SIGTERM, on which it exits with status 0.
APP_GREETING = "started"


@dataclass(frozen=True)
class Archive:
    """An image that was built elsewhere."""

    path: Path

    def save(self, archive: Path) -> None:
        archive.symlink_to(self.path)


@dataclass(frozen=True)
class Image:
    """Holds bash and `programs` in /usr/bin, with their libraries, and runs as user 65532.

    bash also brings the dynamic loader, which conda-forge's kube-scheduler needs
    though ldd does not list it.
    """

    name: str
    programs: dict[str, Path]
    entrypoint: Sequence[str] = ()

    def save(self, archive: Path) -> None:
        """Writes the format of `docker save`."""
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            folder = Path(scratch)
            config = {
                "os": "linux",
                "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
                "config": {
                    "User": "65532",
                    "Env": ["PATH=/usr/bin"],
                    "Entrypoint": self.entrypoint,
                },
                "rootfs": {"type": "layers", "diff_ids": [self._write_layer(folder / "layer")]},
            }
            manifest = {"RepoTags": [self.name], "Config": "config", "Layers": ["layer"]}
            (folder / "config").write_text(json.dumps(config))
            (folder / "manifest.json").write_text(json.dumps([manifest]))
            with tarfile.open(archive, "w") as tar:
                for file in folder.iterdir():
                    tar.add(file, file.name)

    def _write_layer(self, path: Path) -> str:
        """Returns the layer's digest."""
        files = {}
        for name, program in {"bash": find_program("bash"), **self.programs}.items():
            files[f"/usr/bin/{name}"] = program
            files.update({library: Path(library) for library in _libraries(program)})
        with tarfile.open(path, "w") as tar:
            for place, source in files.items():
                entry = tarfile.TarInfo(place.lstrip("/"))
                entry.size, entry.mode = source.stat().st_size, 0o755
                with source.open("rb") as content:
                    tar.addfile(entry, content)
        with path.open("rb") as layer:
            return f"sha256:{hashlib.file_digest(layer, 'sha256').hexdigest()}"


def _libraries(program: Path) -> list[str]:
    # ldd fails on a static program, which needs none.
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
    return re.findall(r"(/\S+) \(0x", listing.stdout)


def standard_images(kubernetes_version: str) -> list[Image | Archive]:
    """The app and the chart's images. The version is the scheduler's tag, such as v1.34.3."""
    app = f"trap 'exit 0' TERM; echo {APP_GREETING}; sleep infinity & wait"
    images: list[Image | Archive] = [
        Image(APP_IMAGE, {"sleep": find_program("sleep")}, ["bash", "-c", app]),
        Image(
            f"{SCHEDULER_REPOSITORY}:{kubernetes_version}",
            {"kube-scheduler": find_program("kube-scheduler")},
        ),
        Archive(Path(RELEASED_IMAGE))
        if RELEASED_IMAGE
        else _lodestone(REPOSITORY, lodestone_binary()),
    ]
    if EARLIER:
        images.append(_lodestone(Path(EARLIER), Path(EARLIER, "build", "lodestone")))
    return images


def _lodestone(tree: Path, program: Path) -> Image:
    """It has the tag that the chart in `tree` names."""
    chart = (tree / "charts" / "lodestone" / "Chart.yaml").read_text()
    (tag,) = re.findall(r"(?m)^appVersion: (\S+)", chart)
    return Image(f"{LODESTONE_REPOSITORY}:{tag}", {"lodestone": program}, ["/usr/bin/lodestone"])
