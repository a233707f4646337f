import os

import pytest

from segue import SegueError
from segue.documents import read_paths
from segue.documents.files import MAX_FILE_BYTES


def test_a_folder_is_read_as_it_is(tmp_path, caplog):
    for name in (
        "kettle/faq.md",
        "toaster/faq.md",
        ".git/notes.md",
        "~$lock.md",
        "logo.png",
        "bad.csv",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("# FAQ\n\nSome text.")
    (tmp_path / "kettle" / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.md").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.txt")

    collection = read_paths([tmp_path, tmp_path / "kettle" / "faq.md"])

    assert [p.topic for p in collection.passages] == [("kettle", "FAQ"), ("toaster", "FAQ")]
    skipped = ["bad.csv", "gone.md", "logo.png", "pipe.txt"]
    assert list(collection.skipped) == [(tmp_path / name).as_posix() for name in skipped]
    assert all(name in caplog.text for name in skipped)


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        read_paths([tmp_path / "nowhere"])


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(SegueError, match=f"nothing to answer from in {tmp_path}"):
        read_paths([tmp_path])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.exe", "MZ", "reads only"), ("a.txt", b"PK\3\4\0\0", "not text"), ("a.md", "", "nothing")],
)
def test_a_named_file_must_be_readable(read, name, content, cause):
    with pytest.raises(SegueError, match=cause):
        read(name, content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(SegueError, match="limit of 100 MB"):
        read_paths([tmp_path / "big.txt"])
