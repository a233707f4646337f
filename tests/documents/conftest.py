import pytest

from segue.documents import read_paths


@pytest.fixture
def read(tmp_path):
    """The passages of a file with this name and content."""

    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paths([path]).passages

    return read
