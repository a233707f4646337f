"""onnxruntime, set up once for the encoder and the reranker."""

import os
from pathlib import Path
from typing import Any


def start_session(model: Path, *, may_use_gpu: bool = True) -> Any:
    # onnxruntime reports its use to Microsoft, unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Threads left spinning after a run would take the cores from the search that follows.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():  # as NumPy and PyTorch do
        options.intra_op_num_threads = int(threads)
    wanted = ["CUDAExecutionProvider"] * may_use_gpu + ["CPUExecutionProvider"]
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(model, options, providers=providers)
