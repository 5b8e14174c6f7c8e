import numpy as np
import pytest
from scipy import io, sparse

import neuronet as nn
from tests.cases import TINY

WEIGHTS = [[0, 1, -2.5], [1, 0, 0], [-2.5, 0, 0]]


@pytest.mark.parametrize("kind", TINY)
def test_a_saved_network_comes_back(tmp_path, kind):
    nn.save_network(net := TINY[kind](), tmp_path / "net.NPZ")
    back = nn.load_network(tmp_path / "net.NPZ")
    assert (back.I == net.I).all() and (back.T != net.T).nnz == 0


@pytest.mark.parametrize(
    "text",
    [
        "3 2\n1 2 1\n3 1 -2.5\n",
        "\ufeff3 2 \r\n\r\n1\t2\t1\r\n3\t1\t-2.5",
        'My graph\n3;2;\nfrom;to;weight\n"1";"2";1\n;;\n3;1;-2.5 # weak\n',
        "3 nodes, 2 edges\n3,2,,\n1,2,1,\n3,1,-2.5,,\n",
        "% a comment\n3,2\n1,2,1.0\n3,1,-25e-1\n",
    ],
)
def test_an_edge_list_as_people_save_it(tmp_path, text):
    (tmp_path / "graph.txt").write_bytes(text.encode())
    assert (-nn.load_network(tmp_path / "graph.txt").J.toarray()).tolist() == WEIGHTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 3\n1 2 1\n", "line 1 promises 3 edges, but 1 follow"),
        ("3 1\n1 4 1\n", "line 2 names node 4"),
        ("3 1\n0 2 1\n", "line 2 names node 0"),
        ("3 2\n1 2 1\n2 1 1\n", "line 3 repeats the edge of line 2"),
        ("3 1\n2 2 1\n", "itself"),
        ("3 2\n1 2 1\n1 3\n", "only one of lines 2 and 3 has a weight"),
        ("3 2\n1 2\n1 3 1\n", "only one of lines 2 and 3 has a weight"),
        ("3 2\n1 2 x\n1 3 1\n2 3 1\n", "line 2 should be two nodes and a weight, not '1 2 x'"),
        ("3,2\n1,2,#N/A\n2,3,#DIV/0!\n", "line 2 .*#N/A"),
        ("3 1\n1 2 50%\n", "line 2 .*50%"),
        ("# a,,1\n3,2\n1,,2\n2,3,\n", "line 3 has an empty cell"),
        ("4 3\n\n1 2\n# again\n3 4\n4 3\n", "line 6 repeats the edge of line 5"),
        ("3 1\n1;2;0,5\n", "line 2.*point for decimals"),
        ("3 2\n1 2 1\n1 3 x\n", "line 3"),
        ("1 2 1\n", "line 1 should be an edge list's header"),
        ("", "header"),
    ],
)
def test_a_bad_edge_list_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "graph.txt").write_text(text)
    with pytest.raises(nn.InputError, match=f"graph.txt: .*{cause}"):
        nn.load_network(tmp_path / "graph.txt")


def test_matrix_market(tmp_path):
    io.mmwrite(path := tmp_path / "J.mtx", sparse.coo_array(WEIGHTS))
    assert nn.load_network(path).J.toarray().tolist() == WEIGHTS
    assert (-nn.load_network(path, "graph").J.toarray()).tolist() == WEIGHTS


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"W": 1}, "the arrays are W"),
        ({"T": sparse.eye_array(2), "I": 0}, "plain arrays"),
        ({"T_row": [0], "I": [[0]]}, "T_col"),
    ],
)
def test_a_bad_archive_is_named(tmp_path, arrays, cause):
    np.savez(tmp_path / "net.npz", **arrays)
    with pytest.raises(nn.InputError, match=f"net.npz: .*{cause}"):
        nn.load_network(tmp_path / "net.npz")


@pytest.mark.parametrize(
    ("kind", "cause"), [("symmetric\n2 2 2\n2 1\n1 2", "twice"), ("general\n2 2 1\n2 1", "triangle")]
)
def test_an_ambiguous_matrix_is_refused(tmp_path, kind, cause):
    (tmp_path / "graph.mtx").write_text(f"%%MatrixMarket matrix coordinate pattern {kind}\n")
    with pytest.raises(nn.InputError, match=cause):
        nn.load_network(tmp_path / "graph.mtx")
