"""Time and peak memory of every feature, through Python and the command line, at three sizes.

python sims/benchmarks/features.py [--scales 10,40] [WORD ...]

Words choose the features whose names contain one. Each figure is the median of three new processes.
A command's time is the whole command's, and Python's is the call's after a small first call.
"""

import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

# Multiples of the usual job. The first is also the small first call.
SCALES = (Fraction(1, 64), 1, 10)
REPEATS = 3

# Python, and the command. `n` and `{n}` are the scale times 640.
FEATURES = {
    "lattice, 1,000 Gibbs sweeps with counters": (
        lambda nn, n: nn.simulate(nn.load_network("lattice.npz"), sweeps=1000, burn_in=500).mpm,
        "run lattice.npz --burn-in 500",
    ),
    "lattice, synchronous, to its limit cycle": (
        lambda nn, n: (
            nn.simulate(
                nn.load_network("lattice.npz"), nn.WinnerTakesAll(), nn.Synchronous(), 1000
            ).limit_cycle
        ),
        "run lattice.npz --rule wta --timing synchronous",
    ),
    "lattice, 100 sequential sweeps": (
        lambda nn, n: nn.simulate(nn.load_network("lattice.npz"), timing=nn.Sequential()),
        "run lattice.npz --timing sequential --sweeps 100",
    ),
    "lattice, 100 delayed asynchronous sweeps": (
        lambda nn, n: nn.simulate(nn.load_network("lattice.npz"), timing=nn.Asynchronous(0.5)),
        "run lattice.npz --delay 0.5 --sweeps 100",
    ),
    "lattice, 10 sweeps with a delay for each connection": (
        lambda nn, n: nn.load_machine("wires.toml").run(nn.load_network("lattice.npz"), sweeps=10).costs,
        "run lattice.npz --machine wires.toml --sweeps 10",
    ),
    "lattice, 20 sweeps on a mismatched analog chip": (
        lambda nn, n: nn.load_machine("analog.toml").run(nn.load_network("lattice.npz"), sweeps=20).costs,
        "run lattice.npz --machine analog.toml --sweeps 20",
    ),
    "lattice, 1,000 sweeps on a 6-bit digital chip": (
        lambda nn, n: nn.load_machine("digital.toml").run(nn.load_network("lattice.npz"), sweeps=1000).costs,
        "run lattice.npz --machine digital.toml",
    ),
    "lattice, 20 rounds of automata": (
        lambda nn, n: nn.Automata(20).run(nn.load_network("lattice.npz")),
        None,
    ),
    "lattice, 100 sweeps of mean field": (
        lambda nn, n: nn.mean_field(nn.load_network("lattice.npz"), tolerance=0),
        None,
    ),
    "graph, annealing 64 replicas": (
        lambda nn, n: nn.simulate(
            net := nn.load_network("graph.txt"), nn.annealing(net, 1000), sweeps=1000, replicas=64
        ),
        "run graph.txt --replicas 64",
    ),
    "graph, comparing two machines": (
        lambda nn, n: nn.compare(nn.load_network("graph.txt")),
        "compare graph.txt",
    ),
    "circuit, 10 sweeps of 640 spins": (
        lambda nn, n: nn.Circuit(nn.load_network("small.txt"), nn.Asynchronous(0.5)).run(sweeps=10),
        None,
    ),
    "trace, writing 100 sweeps with events": (
        lambda nn, n: nn.simulate(
            nn.load_network("lattice.npz"), record=nn.Trace("new.h5", 10, True, force=True)
        ),
        "run lattice.npz --sweeps 100 --trace new.h5 --every 10 --events --force",
    ),
    "trace, occupancy; plot": (
        lambda nn, n: nn.read_trace("run.h5").occupancy(),
        "trace plot run.h5 --out run.png",
    ),
    "trace, one neuron's spikes; VCD": (
        lambda nn, n: nn.read_trace("run.h5").spikes((1, 1, 0)),
        "trace export run.h5 --region 0:4,0:4 --out run.vcd --force",
    ),
    "trace, labels as CSV": (None, "trace export run.h5 --table labels --out run.csv --force"),
    "trace, recover": (
        lambda nn, n: nn.recover("run.h5", "new.h5", force=True),
        "trace recover run.h5 --out new.h5 --force",
    ),
    "trace, resume": (
        lambda nn, n: nn.resume("run.h5", "new.h5", force=True),
        "trace resume run.h5 --out new.h5 --force",
    ),
    "segment, default": (
        lambda nn, n: nn.segment("image.png", "train", seed=0),
        "segment image.png --train train --seed 0",
    ),
    "segment, GMRF and annealing": (
        lambda nn, n: nn.segment("image.png", "train", model="gmrf", method="anneal"),
        "segment image.png --train train --model gmrf --method anneal",
    ),
    "segment, unsupervised": (
        lambda nn, n: nn.segment("image.png", classes=3, seed=0),
        "segment image.png --classes 3 --seed 0",
    ),
    "RAP, 640-640-640 on 640 nodes": (
        lambda nn, n: nn.RingMachine(nodes=n).cost([640] * 3, 10**6),
        "rap --layers 640,640,640 --nodes {n} --patterns 1000000",
    ),
    "scan, 640 small runs": (lambda nn, n: nn.scan("study.toml"), "scan study.toml --force"),
}


def write_inputs(scale):
    """The usual job: a 256² lattice with K=6, a 256² image, and a graph of 2,000 nodes and 20,000 edges."""
    import numpy as np

    import neuronet as nn

    random, side, nodes, count = (
        np.random.default_rng(1),
        round(256 * math.sqrt(scale)),
        round(2000 * scale),
        round(640 * scale),
    )
    net = nn.Network.lattice(random.standard_normal((6, side, side), np.float32))
    nn.save_network(net, "lattice.npz")
    nn.simulate(net, record=nn.Trace("run.h5", 10, True))
    nn.mosaic(size=side, seed=1).save(".")
    for name, size, edges in (("graph", nodes, 10 * nodes), ("small", count, 2 * count)):
        pairs = np.unique(np.sort(random.integers(1, size + 1, (edges, 2))), axis=0)
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
        np.savetxt(f"{name}.txt", pairs, "%d", header=f"{size} {len(pairs)}", comments="")
    Path("analog.toml").write_text('kind = "analog"\nweight_mismatch = 0.1\ndelay = 1e-7\n')
    Path("wires.toml").write_text('kind = "analog"\ndelay = 1e-6\ndelay_spread = 0.5\n')
    Path("digital.toml").write_text('kind = "digital"\nweight_bits = 6\nbias_bits = 6\n')
    Path("study.toml").write_text(
        f"seeds = {count // 2}\n"
        "[network]\nsize = 16\nlabels = 3\n[run]\nsweeps = 100\n[grid]\nnetwork.beta = [0.3, 0.6]\n"
    )


def time_call(name, folders):
    import neuronet

    for folder, scale in folders:
        os.chdir(folder)
        began = time.perf_counter()
        FEATURES[name][0](neuronet, round(640 * scale))
    print(time.perf_counter() - began)


def measure(arguments, folder):
    """The output, seconds and peak megabytes of one Python process."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    return (
        output,
        time.perf_counter() - began,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    )


def cell(runs):
    seconds, memory = map(statistics.median, zip(*runs, strict=True))
    return f"{seconds:.2g} s, {memory:.0f} MB"


def main(words, scales, root):
    script = str(Path(__file__).resolve())
    folders = [(tempfile.mkdtemp(dir=root), float(scale)) for scale in scales]
    for folder, scale in folders:
        measure([script, "--inputs", str(scale)], folder)
    sizes = " | ".join(f"{scale}×" for scale in scales)
    print(f"| Feature | Python: {sizes} | Command: {sizes} |\n|" + "---|" * (1 + 2 * len(scales)))
    for name, (call, command) in FEATURES.items():
        if words and not any(word in name for word in words):
            continue
        cells = []
        for place in folders if call else ():
            arguments = [script, "--call", json.dumps([name, [folders[0], place]])]
            runs = [measure(arguments, root) for _ in range(REPEATS)]
            cells.append(cell([(float(output), memory) for output, _, memory in runs]))
        cells += [""] * (len(scales) - len(cells))
        for folder, scale in folders if command else ():
            arguments = ["-m", "neuronet", *shlex.split(command.format(n=round(640 * scale)))]
            cells.append(cell([measure(arguments, folder)[1:] for _ in range(REPEATS)]))
        print("|", " | ".join([name, *cells, *[""] * (2 * len(scales) - len(cells))]), "|", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inputs", scale]:
            write_inputs(float(scale))
        case ["--call", what]:
            time_call(*json.loads(what))
        case words:
            scales = SCALES
            if words[:1] == ["--scales"]:
                scales, words = [SCALES[0], *map(Fraction, words[1].split(","))], words[2:]
            with tempfile.TemporaryDirectory() as root:
                main(words, scales, root)
