"""`python -m webtoongen.demo DIR`: draw a few prompts and a short storyboard with the shipped model."""

import sys
from pathlib import Path

from .cli import main as command

PROMPTS = ["자전거 타는 여자", "a slice of pizza", "雪だるま", "老虎"]
TREATMENT = """\
1. 산 너머로 해가 떠오른다.
2. A woman rides her bicycle to work.
3. 突然、雷をともなう雨が降ってきた。
4. 她喝了一杯热咖啡。
"""


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    treatment = folder / "treatment.txt"
    treatment.write_text(TREATMENT, "utf-8")
    command(["generate", *PROMPTS, "-o", str(folder / "pictures"), "--overwrite"])
    command(["storyboard", str(treatment), "-o", str(folder / "strip.png"), "--overwrite"])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "webtoongen-demo"))
