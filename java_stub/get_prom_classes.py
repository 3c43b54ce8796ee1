"""Put the pinned jars with ProM's classes in a folder: `python get_prom_classes.py build/prom`."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

JARS = ("openxes-cli.jar", "split-miner-1.7.1-all.jar")
PINS = Path(__file__).with_name("prom-classes.txt")


def download(folder: Path) -> None:
    """Fetch the pinned wheels with pip, which checks their hashes."""
    pip = [sys.executable, "-m", "pip"]
    if subprocess.run([*pip, "--version"], capture_output=True).returncode:
        subprocess.run([sys.executable, "-m", "ensurepip"], check=True, capture_output=True)
    flags = ["--quiet", "--no-deps", "--require-hashes", "--ignore-requires-python"]
    subprocess.run([*pip, "download", *flags, "-r", PINS, "-d", folder], check=True)


def main(target: Path) -> None:
    """Unpack the jars into `target`, unless it has those of the present pins."""
    stamp = target / PINS.name
    if stamp.is_file() and stamp.read_bytes() == PINS.read_bytes():
        return
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        download(Path(scratch))
        for wheel in Path(scratch).glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                for member in map(Path, archive.namelist()):
                    if member.name in JARS:
                        (target / member.name).write_bytes(archive.read(member.as_posix()))
    stamp.write_bytes(PINS.read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
