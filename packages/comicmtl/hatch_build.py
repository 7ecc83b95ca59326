"""Bundle the shared package as `_core` where the checkout has no symlinks, as on Windows."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleCore(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        core = f"{self.metadata.name}/_core"
        if not Path(self.root, "src", core).is_dir():
            target = core if self.target_name == "wheel" else f"src/{core}"
            build_data["force_include"][str(Path(self.root, "../../shared/src/comiccore").resolve())] = target
