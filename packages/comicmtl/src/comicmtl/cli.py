from ._core.cli import run


def main(args=None):
    run("comicmtl", [], args=args)
