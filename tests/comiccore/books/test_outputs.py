import io
import sys

import pytest

from comiccore import books, progress
from comiccore.errors import InputError
from comiccore.outputs import atomic_file, atomic_folder, check_output


def test_an_input_is_never_the_output(make, tmp_path):
    page = make.file("in/1.png", b"page")
    (tmp_path / "soft.png").symlink_to(page)
    (tmp_path / "hard.png").hardlink_to(page)
    for output in (page, tmp_path / "soft.png", tmp_path / "hard.png", tmp_path / "in/../in/1.png"):
        with pytest.raises(InputError, match="is the input"):
            check_output(output, inputs=[page], overwrite=True)
    with pytest.raises(InputError, match="inside the input"):
        check_output(tmp_path / "in/new/out.cbz", inputs=[page.parent], overwrite=True)


def test_an_existing_file_needs_overwrite(make):
    path = make.file("out.txt", b"old")
    with pytest.raises(InputError, match="--overwrite"), atomic_file(path):
        pytest.fail("work began")
    with atomic_file(path, overwrite=True) as partial:
        partial.write_bytes(b"new")
        assert path.read_bytes() == b"old" and partial.suffix == ".txt"
    assert path.read_bytes() == b"new" and list(path.parent.iterdir()) == [path]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists"), atomic_file(tmp_path / "out") as partial:
        partial.write_text("ours")
        (tmp_path / "out").write_text("theirs")
    assert (tmp_path / "out").read_text() == "theirs"


def test_a_file_and_a_folder_never_replace_each_other(make, tmp_path):
    file = make.file("file", b"")
    with pytest.raises(InputError, match="not a folder"):
        check_output(file, overwrite=True, folder=True)
    with pytest.raises(InputError, match="not a file"):
        check_output(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="cannot be written"), atomic_file(file / "out"):
        pytest.fail("work began")


def test_overwriting_a_folder_keeps_other_files(make, same, tmp_path, capsys):
    source, out = make.book(1), tmp_path / "out"
    out.mkdir()
    books.convert(source, out, lambda page: make.page(7))  # An empty folder is free.
    mine = make.file("out/photos/me.png", b"mine")
    with pytest.raises(InputError, match="--overwrite"):
        books.convert(source, out, lambda page: page.image)
    books.convert(source, out, lambda page: page.image, overwrite=True)
    assert mine.read_bytes() == b"mine" and same(books.read_image(out / "1.png"), make.page())
    assert "1 other image" in capsys.readouterr().err


def test_overwriting_a_folder_spares_an_input_inside_it(make, tmp_path):
    page = make.file("1.png", make.png())
    with pytest.raises(InputError, match="is the input"):
        books.convert(page, tmp_path, lambda page: page.image.reduce(2), overwrite=True)
    assert page.read_bytes() == make.png() and list(tmp_path.iterdir()) == [page]


def test_overwriting_a_folder_follows_no_link_out_of_it(make, tmp_path):
    other = make.file("elsewhere/1.png", b"mine")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/ch").symlink_to(other.parent)
    with pytest.raises(InputError, match="outside"), atomic_folder(tmp_path / "out", overwrite=True) as partial:
        (partial / "ch").mkdir()
        (partial / "ch/1.png").write_bytes(b"new")
    assert other.read_bytes() == b"mine"


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal_and_names_stay_text(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    assert list(progress.track(range(3), "[red]{x}")) == [0, 1, 2]
    assert all(text in stream.getvalue() for text in ("[red]{x}", "3/3")) if terminal else not stream.getvalue()
