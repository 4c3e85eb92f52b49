from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def packages():
    folder = Path(__file__).parents[2] / ".tools/node_modules"
    assert folder.is_dir(), "run these with `make test-outside`"
    return folder
