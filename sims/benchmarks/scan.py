"""A scan of 1,000 runs of 50 ms on two workers, beside a plain loop's time divided by two.

Needs the `cluster` extra. The local figure includes starting the workers, and both include writing the table.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from distributed import LocalCluster
from timing import median_seconds, seconds

import neuronet
from neuronet.studies.scan import read_scan

POINTS, RUN_SECONDS, WORKERS = 1000, 0.05, 2
# The plain loop makes every tenth run, and its time is scaled up.
STRIDE = 10
# Small enough that the plain loop uses one thread, as a worker does.
NETWORK = neuronet.Network.lattice(np.random.default_rng(0).standard_normal((4, 32, 32)))


def energy(point, seed, sweeps):
    return neuronet.simulate(NETWORK, neuronet.Gibbs(point["temperature"]), sweeps=sweeps, seed=seed).energy


def main(folder):
    (trial,) = median_seconds(lambda: energy({"temperature": 1.0}, 0, 5000))
    run, temperatures = partial(energy, sweeps=round(5000 * RUN_SECONDS / trial)), np.linspace(1, 2, POINTS)
    plain = []
    loop = STRIDE * seconds(lambda: plain.extend(run({"temperature": t}, 0) for t in temperatures[::STRIDE]))
    print(f"plain loop: {loop:.1f} s")

    def report(name, **where):
        out = folder / f"{name}.h5"
        taken = seconds(lambda: neuronet.scan(run, {"temperature": temperatures}, seed=0, out=out, **where))
        if read_scan(out)["value"][::STRIDE, 0].tolist() != plain:
            raise SystemExit("the scan and the loop disagree")
        print(f"{name}: {taken:.1f} s, {taken * WORKERS / loop:.2f} times the loop's time a worker")

    report("local", workers=WORKERS)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=WORKERS, threads_per_worker=1, **loopback) as cluster:
        report("Dask", scheduler=cluster.scheduler_address)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
