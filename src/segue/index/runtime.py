"""onnxruntime, set up once for the encoder and the reader."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def start_session(
    model: Path, *, may_use_gpu: bool = True, weights: Mapping[str, np.ndarray] | None = None
) -> Any:
    """`weights` are those that the model's file only names."""
    # onnxruntime reports its use to Microsoft, unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Threads left spinning after a run would take the cores from the search that follows.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if os.environ.get("OMP_WAIT_POLICY", "").upper() == "PASSIVE":
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Left to itself it would count the host's cores, and pin a thread to each.
    options.intra_op_num_threads = thread_count()
    if weights:
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), values)
    wanted = ["CUDAExecutionProvider"] * may_use_gpu + ["CPUExecutionProvider"]
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(model, options, providers=providers)


def thread_count() -> int:
    """Returns $OMP_NUM_THREADS, or else the number of cores that this process may use."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *(math.ceil(quota) for quota in _quotas() if quota > 0)])


def _quotas() -> Iterator[float]:
    """Yields the limit, in cores, of each control group that the process lies in."""
    try:
        groups = [line.split(":", 2) for line in OWN_CGROUPS.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, name in groups:
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # no such group, or a limit of "max"
                if not controllers:
                    quota, period = (CGROUPS / group / "cpu.max").read_text().split()
                    yield int(quota) / int(period)
                elif "cpu" in controllers.split(","):  # cgroups version 1
                    quota = (CGROUPS / "cpu" / group / "cpu.cfs_quota_us").read_text()
                    period = (CGROUPS / "cpu" / group / "cpu.cfs_period_us").read_text()
                    yield int(quota) / int(period)
