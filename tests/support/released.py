"""Release 0.1.0, out of the repository's history."""

import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "39299e0"


def unpack(folder):
    archive = subprocess.run(["git", "archive", COMMIT], cwd=Path(__file__).parents[2], capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
