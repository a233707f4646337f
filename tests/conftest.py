import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from segue import Assistant, Passage
from segue.index.encoder import load_encoder
from segue.index.search import Index

ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_vector_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGUE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """Outside data and sample files, which the repository does not hold."""
    folder = Path(os.environ.get("SEGUE_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("set SEGUE_SHARED to the folder with data/ and files/")
    return folder


@pytest.fixture(scope="session")
def data(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for path in (shared / "data").glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def encoder():
    return load_encoder()


@pytest.fixture(scope="session")
def handbook():
    return ROOT / "examples" / "handbook"


@pytest.fixture(scope="session")
def bot(handbook):
    return Assistant.from_files([handbook])


@pytest.fixture(scope="session")
def hotels():
    """More passages than the selector takes as candidates, and most of them alike."""
    trees = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Ginkgo", "Hazel", "Juniper"]
    trees += ["Larch", "Maple", "Oak", "Pine"]
    facts = {
        "Are pets allowed?": "Dogs stay for ${} a night.",
        "Is there parking?": "The car park has {} spaces.",
        "When is breakfast?": "Breakfast is served for {} minutes from seven.",
        "Do you have Wi-Fi?": "Wireless internet runs at {} Mbit.",
        "Is there a gym?": "The fitness room has {} machines.",
        "Can I smoke?": "Smoking is fined ${}.",
        "Is there a lift?": "The lift takes {} people.",
        "Do you do laundry?": "Washing costs ${} a bag.",
        "Is there a pool?": "The pool is {} metres long.",
    }
    return [
        Passage(f"{tree}/{n}", text.format(10 + t), title, ("hotel", f"{tree} House"))
        for t, tree in enumerate(trees)
        for n, (title, text) in enumerate(facts.items())
    ]


@pytest.fixture(scope="session")
def hotel_index(hotels, encoder):
    return Index(hotels, encoder.embed)


@pytest.fixture
def converse():
    """The replies to these questions, with the assistant's own replies as history."""

    def converse(assistant, *questions):
        messages, replies = [], []
        for question in questions:
            messages.append({"role": "user", "content": question})
            replies.append(assistant.reply(messages))
            messages.append({"role": "assistant", "content": replies[-1].text})
        return replies

    return converse


@pytest.fixture
def segue():
    """Runs the installed command."""

    def run(*arguments, stdin="", env=None):
        return subprocess.run(
            [Path(sys.executable).with_name("segue"), *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=600,
        )

    return run
