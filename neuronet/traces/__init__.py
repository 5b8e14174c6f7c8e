"""HDF5 traces: writing, reading, recovering and exporting."""
