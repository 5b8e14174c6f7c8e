"""`load_network`: a user's network from any file that can hold one."""

from os import PathLike
from pathlib import Path

from neuronet import checks
from neuronet.errors import InputError
from neuronet.network import files
from neuronet.network.edge_list import read_edge_list
from neuronet.network.network import Network
from neuronet.network.weights import square_matrix


def read_network(path: Path, matrix: str | None = None) -> tuple[Network, bool]:
    """The network, and whether it stands for a graph whose largest cut is wanted."""
    if not path.is_file():
        raise InputError(f"there is no network file {path}")
    suffix = path.name.lower().removesuffix(".gz").rpartition(".")[2]
    try:
        if matrix is not None:
            checks.choice("matrix", matrix, ("graph", "ising"))
            if suffix in ("npz", "h5", "hdf5"):
                raise InputError("it holds a whole network, so there is no matrix to read as a graph or as J")
        if suffix == "npz":
            return files.read_archive(path), False
        if suffix in ("h5", "hdf5"):
            from neuronet.traces.reader import read_trace

            with read_trace(path) as trace:
                return trace.network, False
        weights, is_graph = (
            files.read_matrix_market(path) if suffix in ("mtx", "mm") else (read_edge_list(path), True)
        )
        is_graph = is_graph if matrix is None else matrix == "graph"
        return Network.ising(square_matrix("the matrix", weights) * (-1 if is_graph else 1)), is_graph
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def load_network(path: str | PathLike[str], matrix: str | None = None) -> Network:
    """From .npz, a trace (.h5), Matrix Market (.mtx), or under any other name a G-set edge list.

    An edge list, or a Matrix Market pattern, is a "graph" to cut: J = -weights. Matrix Market values are
    "ising" couplings, J itself. `matrix` chooses the other reading.
    """
    return read_network(Path(path), matrix)[0]
