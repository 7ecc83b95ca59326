import importlib.util
import shutil
import sys
from pathlib import Path

import pytest

import comiccore

sys.path.insert(0, str(Path(__file__).parent / "toy"))  # toylib


@pytest.fixture(scope="session")
def twin(tmp_path_factory):
    """`twin("training")` imports from a second copy of the package, such as each library holds."""
    folder = tmp_path_factory.mktemp("copies") / "twin"
    shutil.copytree(Path(comiccore.__file__).parent, folder, ignore=shutil.ignore_patterns("__pycache__"))
    spec = importlib.util.spec_from_file_location("twin", folder / "__init__.py")
    sys.modules["twin"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["twin"])
    return lambda name: importlib.import_module(f"twin.{name}")
