"""What a trace costs at 1024², K=6: time with every tenth state, events a second, and memory."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from timing import median_seconds

import neuronet as nn

net = nn.Network.lattice(np.random.default_rng(0).standard_normal((6, 1024, 1024), np.float32))

with tempfile.TemporaryDirectory() as folder:

    def traced(sweeps, **options):
        (path := Path(folder, "run.h5")).unlink(missing_ok=True)
        return nn.simulate(net, sweeps=sweeps, seed=0, record=nn.Trace(path, 10, **options))

    plain, states, events = median_seconds(
        lambda: nn.simulate(net, sweeps=1500), lambda: traced(1500), lambda: traced(50, events=True)
    )
    print(f"every 10th state: {states / plain - 1:.0%} more time")
    print(f"events: {traced(50).changes / events / 1e6:.0f} M/s, simulation included")
    for sweeps in (200, 2000):
        tracemalloc.start()
        traced(sweeps)
        print(f"peak memory of {sweeps} sweeps: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()
