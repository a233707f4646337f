import json
import shutil
import socket

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.constants import HF_HUB_CACHE

from segue import SegueError
from segue.index import runtime
from segue.index.encoder import MINILM, load_encoder
from segue.index.vectors import CachedEncoder

TEXTS = ["Are pets allowed?", "Can dogs stay?", "Is parking free?", "word " * 999]


@pytest.fixture
def no_network(tmp_path):
    """The hub is a port of our own, on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{reserved.getsockname()[1]}"}


def test_vectors_carry_meaning(encoder):
    pets, dogs, parking, _ = vectors = encoder.embed(TEXTS)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert pets @ dogs > pets @ parking + 0.2


def test_a_vector_does_not_depend_on_its_batch(encoder):
    alone = [encoder.embed_one(text) for text in TEXTS]
    np.testing.assert_allclose(encoder.embed(TEXTS), alone, atol=1e-6)


def test_the_cache_outlives_its_encoder(encoder, monkeypatch):
    first = CachedEncoder(encoder).embed(TEXTS)
    monkeypatch.setattr(encoder, "_run", None)
    np.testing.assert_array_equal(CachedEncoder(encoder).embed(TEXTS), first)


def test_once_fetched_it_works_offline(encoder, segue, handbook, no_network):
    assert "$39" in segue("ask", handbook, "-q", "Toaster Duo price", env=no_network).stdout


def test_offline_and_uncached_it_says_what_to_do(segue, handbook, no_network, tmp_path):
    result = segue("ask", handbook, "-q", "Why?", env=no_network | {"HF_HUB_CACHE": str(tmp_path)})
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert "connect to the internet once" in line


def test_a_named_folder_needs_no_hub(encoder, segue, handbook, no_network, tmp_path):
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(
            try_to_load_from_cache(MINILM.repository, name, revision=MINILM.revision), tmp_path
        )
    result = segue(
        *("ask", handbook, "-q", "Toaster Duo price", "--encoder", tmp_path, "--json"),
        env=no_network | {"HF_HUB_CACHE": str(tmp_path / "empty")},
    )
    assert "$39" in json.loads(result.stdout)["text"]


def test_onnxruntime_gathers_no_telemetry(encoder, segue, handbook, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    elsewhere = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE}
    assert segue("ask", handbook, "-q", "Why?", env=elsewhere).returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_ENCODER", str(tmp_path))
    with pytest.raises(SegueError, match=r"must hold tokenizer\.json"):
        load_encoder()
    (tmp_path / "tokenizer.json").write_text("{}")
    (tmp_path / "model.onnx").write_text("junk")
    with pytest.raises(SegueError, match="damaged"):
        load_encoder()


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(segue, handbook, tmp_path):
    (tmp_path / "file").touch()
    result = segue("ask", handbook, "-q", "Why?", env={"HF_HUB_CACHE": f"{tmp_path}/file/hub"})
    [line] = result.stderr.splitlines()
    assert f"Could not save the encoder in {tmp_path}/file/hub" in line


@pytest.mark.parametrize(
    ("own", "files", "threads"),
    [
        ("0::/", {}, 16),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"}, 1),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
    ],
)
def test_threads_follow_the_affinity_and_the_quota(own, files, threads, tmp_path, monkeypatch):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.setattr(runtime, "CGROUPS", tmp_path)
    monkeypatch.setattr(runtime, "OWN_CGROUPS", tmp_path / "own")
    assert runtime.thread_count() == threads
