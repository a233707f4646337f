"""A model of format 1 must open, and choose as it did, in every later release.

format-1.json has such a model's config and the shapes of its weights. Their values follow from
their names, so no checkpoint is kept.
"""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from segue.evaluation.take import Reader
from segue.models.take.model import Take

STORED = json.loads(Path(__file__).with_name("format-1.json").read_text())


def write_weights(shapes, path):
    def values(name, shape):
        drawn = np.random.RandomState(zlib.crc32(name.encode())).uniform(-0.3, 0.3, shape)
        return (drawn + name.lower().endswith("norm.weight")).astype(np.float32)

    save_file({name: values(name, shape) for name, shape in shapes.items()}, path, {"format": "pt"})


def test_a_model_of_format_1_chooses_as_it_did(tiny, stays, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(STORED["config"]))
    write_weights(STORED["shapes"], tmp_path / "model.safetensors")
    bert = shutil.copytree(tiny.encoder, tmp_path / "encoder") / "model.safetensors"
    write_weights({name: array.shape for name, array in load_file(bert).items()}, bert)

    output = Take.load(tmp_path).selector([Reader(stays.passages).question(stays.examples[2])])
    got = [
        *output.shifted[0, :3].tolist(),
        *output.inherited[0, :3].tolist(),
        output.student.item(),
    ]
    assert got == pytest.approx(
        [-1.7781, -1.8231, -1.8064, -1.819, -1.771, -1.7851, -3.4904], abs=2e-4
    )
