import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.csgraph import maximum_flow

import neuronet
from neuronet import Network
from neuronet.texture import relax
from neuronet.texture.multigrid import coarsened, enlarged


def test_multigrid_nears_the_minimum_cut_where_single_columns_freeze():
    field = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((90, 101)), 5)
    gain = np.rint(4 * field / field.std() + np.random.default_rng(1).normal(0, 4, field.shape))
    net = Network.lattice(np.stack([np.zeros_like(gain), gain]), beta=6)
    ends = sparse.csr_array(gain.reshape(1, -1))
    graph = sparse.block_array(
        [
            [6 * net.sources, None, (-ends).maximum(0).T],
            [ends.maximum(0), sparse.csr_array((1, 1)), None],
            [sparse.csr_array(ends.shape), None, None],
        ],
        format="csr",
    )
    cut = maximum_flow(graph.astype(np.int32), gain.size, gain.size + 1).flow_value
    perfect = -gain.clip(0).sum() - 6 * net.sources.nnz / 2
    multigrid, frozen = (
        net.energy(relax(net, name, seed=0).labels) - perfect for name in ("multigrid", "anneal")
    )
    assert cut <= multigrid < 1.01 * cut
    assert frozen > 1.05 * cut


@pytest.mark.parametrize("shape", [(8, 10), (7, 9)])
def test_a_coarse_lattice_sums_its_blocks(shape):
    I = np.random.default_rng(2).standard_normal((3, *shape))
    net = Network.lattice(I, beta=0)
    labels = np.random.default_rng(3).integers(3, size=(4, 5))
    assert coarsened(net).energy(labels) == pytest.approx(net.energy(enlarged(labels, shape)))


def test_a_coarse_lattice_prices_boundaries_as_the_fine_one_does():
    net = Network.lattice(np.zeros((2, 8, 10)), beta=0.7, order=1)
    coarse, labels = coarsened(net), np.random.default_rng(4).integers(2, size=(4, 5))
    fine_cost = net.energy(enlarged(labels, net.shape)) - net.energy(np.zeros(net.shape, int))
    assert coarse.energy(labels) - coarse.energy(0 * labels) == pytest.approx(fine_cost)


def test_the_hierarchy_adds_its_coupling_at_the_coarser_stages_labels(case):
    def run(**settings):
        return neuronet.segment(case.image, case.train, model="gmrf", **settings)

    stages = run(method="hierarchical", inner="ml", windows=[31, 21], coupling=[0.5, 0.25])
    I = {window: run(method="ml", window=window).network.I for window in (31, 21, 11)}
    layers = np.arange(3)[:, None, None]
    middle = I[21] + np.float32(0.5) * (I[31].argmax(0) == layers)
    np.testing.assert_allclose(stages.network.I, I[11] + 0.25 * (middle.argmax(0) == layers), atol=1e-5)


def test_annealing_and_a_rising_beta_follow_the_papers_schedules():
    net = Network.lattice(np.zeros((2, 4, 4)), beta=2)
    setup = relax(net, "anneal", sweeps=4, beta_start=0.5, beta_sweeps=4).run.setup
    cycle = 1 / (1 + np.log2([1, 2, 3, 4]))
    np.testing.assert_allclose(setup.temperature, [*2 * cycle, *1.5 * cycle])
    np.testing.assert_allclose(2 * setup.gain, [0.5, 1, 1.5, 2, 2, 2, 2, 2])
