from pathlib import Path

from comiccore.cli import run


def shout(texts: list[str], *, output: Path | None = None) -> None:
    """Print texts in capitals.

    Args:
        texts: What to print.
        output: Unused.
    """
    print(*(text.upper() for text in texts))


def main(args=None):
    run("toylib", [shout], default_config="gan", args=args)


if __name__ == "__main__":
    main()
