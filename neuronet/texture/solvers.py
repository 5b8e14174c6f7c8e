"""The methods by name, for `segment` or for a lattice of one's own."""

from typing import Any

from neuronet import checks
from neuronet.dynamics.timings import Timing
from neuronet.errors import InputError
from neuronet.network.lattice import Lattice
from neuronet.network.network import Network
from neuronet.texture.hierarchy import Hierarchy
from neuronet.texture.methods import (
    ICM,
    MPM,
    Annealing,
    LearningAutomata,
    MaximumLikelihood,
    MeanField,
    Method,
)
from neuronet.texture.multigrid import INNER_DEFAULTS, Multigrid
from neuronet.texture.runner import Runner, Solution
from neuronet.texture.settings import refuse_unused, take

METHODS: dict[str, type[Method]] = {
    kind.name: kind
    for kind in (MaximumLikelihood, ICM, Annealing, MPM, LearningAutomata, MeanField, Hierarchy, Multigrid)
}
_INNER_METHODS = {
    "hierarchical": [name for name in METHODS if name != "hierarchical"],
    "multigrid": ["icm", "anneal", "mpm", "mean-field"],
}


def build_method(name: str, settings: dict[str, Any], **defaults: Any) -> Method:
    kind = METHODS[checks.choice("method", name, METHODS)]
    if name in _INNER_METHODS:
        inner = checks.choice(f"inner, for {name},", settings.pop("inner", "anneal"), _INNER_METHODS[name])
        inner_defaults = INNER_DEFAULTS.get(inner, {}) if kind is Multigrid else {}
        defaults["inner"] = build_method(inner, settings, **inner_defaults)
    return take(kind, settings, **defaults)


def relax(
    network: Network,
    method: str = "multigrid",
    *,
    timing: Timing | str | None = None,
    machine: Any = None,
    record: Any = None,
    progress: bool = True,
    seed: int | None = None,
    **settings: Any,
) -> Solution:
    """Run one of `segment`'s methods on any lattice. Not the hierarchy, which needs an image."""
    if not isinstance(network, Lattice) or network.beta < 0:
        raise InputError(f"network must be a Network.lattice with a beta of 0 or more, not {network!r:.80}")
    methods = {name: kind for name, kind in METHODS.items() if kind is not Hierarchy}
    solver = build_method(checks.choice("method", method, methods), settings)
    refuse_unused(settings, str(solver), methods)
    runner = Runner(checks.seed_or_new(seed), timing, machine, record, progress)
    if runner.ring:
        raise InputError("a RAP runs an MLP, not the network")
    with runner.stages(solver.has_stages):
        return solver.solve(runner, network)
