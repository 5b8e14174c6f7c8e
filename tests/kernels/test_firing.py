import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from neuronet.kernels.firing import GIBBS, METROPOLIS, Firing, exp2, fire_column
from neuronet.kernels.random import words


def test_the_generator_is_splitmix64():
    # The generator's usual test sequence.
    assert words(np.uint64(1234567), 3).tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


def test_exp2():
    x = np.linspace(-125, 0, 100_001, dtype=np.float32)
    power = numba.njit(lambda values: [exp2(value) for value in values])
    np.testing.assert_allclose(power(x), 2 ** x.astype(float), rtol=3e-7)
    assert power(np.float32([0, -127, -1e30, -np.inf])) == [1, 0, 0, 0]


@pytest.mark.parametrize("bits", [0, 2**64 - 1, 2**32 - 1, 2**64 - 2**32])
@pytest.mark.parametrize("kind", [GIBBS, METROPOLIS])
@pytest.mark.parametrize("random_bits", [1, 23])
def test_no_random_number_picks_a_forbidden_label(bits, kind, random_bits):
    u = np.array([-np.inf, 0, -np.inf, -1, -np.inf])
    assert fire_column(u, 1, Firing(kind, 5, random_bits), np.float32(1), np.uint64(bits)) in (1, 3)


@pytest.mark.parametrize(("current", "winner"), [(0, 1), (1, 1), (2, 2)])
def test_ties(current, winner):
    assert (
        fire_column(np.array([0.0, 1, 1]), current, Firing(GIBBS, 3, 23), np.float32("inf"), np.uint64(0))
        == winner
    )


def test_kernels_run_without_a_cache_folder(tmp_path):
    (tmp_path / "file").touch()
    script = "from neuronet.kernels.random import replica_keys; print(len(replica_keys(0, 3)))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "3\n"
