"""Reads the sample trace with h5py alone, and prints one neuron's spikes.

python traces/read_sample.py [FILE]
"""

import json
import sys
from pathlib import Path

import h5py

with h5py.File(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("sample-v1.h5")) as file:
    print(file.attrs["format"], "version", file.attrs["format_version"])
    print("timing:", json.loads(file.attrs["settings"])["timing"]["kind"])
    print("energy:", file["states/energy"][0], "to", file["states/energy"][-1])

    row, col, layer = file["neurons/coordinates"][0]
    column = row * file["network/I"].shape[2] + col
    events = file["events"]
    onsets = (events["column"][:] == column) & (events["new"][:] == layer)
    print(f"neuron ({row}, {col}, {layer}) came on at", events["time"][:][onsets].round(3).tolist())
