"""Kills a traced run at random moments, and checks what `recover` and `resume` make of each file.

python sims/trace_kills.py [KILLS]
"""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

import neuronet as nn


def job(path, compress=False):
    net = nn.Network.lattice(np.random.default_rng(0).standard_normal((4, 96, 96)))
    record = nn.Trace(path, 7, events=True, region=np.s_[:2, :2], compress=compress)
    nn.simulate(net, nn.Gibbs(0.5), nn.Asynchronous(1.5), 3500, burn_in=10, seed=0, record=record)


def contents(path):
    with h5py.File(path) as file:
        groups = [name for name in ("states", "events", "neurons", "result") if name in file]
        return {item.name: np.atleast_1d(item[()]) for name in groups for item in file[name].values()}


def main(kills, folder):
    job(folder / "warm.h5")
    began = time.perf_counter()
    job(folder / "whole.h5")
    duration, whole = time.perf_counter() - began, contents(folder / "whole.h5")
    random, cut_short = np.random.default_rng(0), 0
    killed, recovered, resumed = (folder / f"{name}.h5" for name in ("killed", "recovered", "resumed"))
    for kill in range(kills):
        killed.unlink(missing_ok=True)
        writer = multiprocessing.Process(target=job, args=(killed, kill % 4 == 0))
        writer.start()
        while not killed.exists():
            time.sleep(0.001)
        time.sleep(random.uniform(0, duration))
        writer.kill()
        writer.join()
        nn.recover(killed, recovered, force=True)
        found = contents(recovered)
        cut_short += "/result/labels" not in found
        for name, values in found.items():
            np.testing.assert_array_equal(values, whole[name][: len(values)], name)
        if kill % 5 == 0:
            nn.resume(killed, resumed, force=True)
            np.testing.assert_equal(contents(resumed), whole)
    print(f"{kills} kills, {cut_short} before the end: all recovered, every fifth resumed exactly")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(folder))
