"""Files to passages: one reader for each format, then one splitter."""

from segue.documents.files import Collection, read_paths
from segue.documents.reading import read_text

__all__ = ["Collection", "read_paths", "read_text"]
