"""A study file as a function of (point, seed)."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from neuronet import checks
from neuronet.dynamics.schedules import values_by_sweep
from neuronet.dynamics.simulate import DEFAULT_SWEEPS, simulate
from neuronet.errors import InputError
from neuronet.hardware.files import load_machine
from neuronet.network.network import Network
from neuronet.studies.network_files import read_network
from neuronet.studies.scan import measures, sections
from neuronet.studies.scan.plan import Point, make_plan
from neuronet.studies.scan.sections import Section
from neuronet.studies.scan.study_file import SECTIONS, read_document, read_grid

_DEFAULT_KINDS = {"rule": "gibbs", "timing": "chromatic"}
# TOML has no null, so this value on an axis stands for leaving the key out.
_UNSET = "default"


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place} {error}") from None


class Study:
    """It is checked in full, and holds the contents of the files it names, so workers need none of them."""

    def __init__(self, path: Path) -> None:
        self.files, self._folder = [path], path.parent
        self._networks: dict[tuple[Any, Any], tuple[Network, bool]] = {}
        self._machines: dict[str, Any] = {}
        self._latest: dict[str, tuple[Any, Any]] = {}
        with _blaming(f"{path}:"):
            document = read_document(path)
            self._fixed: dict[str, Section] = {name: document[name] for name in SECTIONS}
            self.grid = read_grid(document["grid"])
            if "chips" in document:
                self.grid["chip"] = range(checks.whole("chips", document["chips"], 1))
            self.seeds = checks.whole("seeds", document.get("seeds", 1), 1)
            self.seed = checks.whole("seed", document["seed"]) if "seed" in document else None
            make_plan(self.grid, self.seeds)
            self._check_machines()
            if self._is_ring:
                self._check_ring()
            else:
                self._check_network_runs()
            self.x, self.y = self._read_plot(document["plot"])

    def parts(self) -> dict[str, Any]:
        """What decides the results, besides the grid and the seeds."""
        files = {"the network file": self._networks, "the machine": self._machines}
        return {f"[{name}]": section for name, section in self._fixed.items()} | files

    def __call__(self, point: Point, seed: int) -> dict[str, Any]:
        return self._prepare(point, seed)()

    def _prepare(self, point: Point, seed: int) -> Callable[[], dict[str, Any]]:
        wiring, rule, timing, hardware, options, mlp = (self._section(name, point) for name in SECTIONS)
        machine = None
        if self._machines:
            base = self._machines[hardware["kind"]]
            machine = self._reused(sections.make_machine, hardware, base, point.get("chip", 0))
        if machine and self._is_ring:
            return lambda: measures.measure_ring(machine.cost(**mlp))
        loaded, is_graph = self._networks.get((wiring.get("file"), wiring.get("matrix")), (None, False))
        network = self._reused(sections.make_network, wiring, loaded)
        sweeps, burn_in = options.pop("sweeps", DEFAULT_SWEEPS), options.pop("burn_in", None)
        if machine and "duration" in options:
            sweeps = machine.sweeps_in(network, options.pop("duration"))
        options |= {"seed": seed, "progress": False, "history": burn_in is not None}
        if is_graph and not self._keys("rule"):
            rule = {"kind": "anneal"}
        firing = sections.make_rule(rule, network, sweeps)
        values_by_sweep("temperature", firing.temperature, 0, 0, sweeps)
        clock = machine.chip(network).timing if machine else sections.make_timing(timing)
        clock.check(network)
        run = machine.run if machine else partial(simulate, timing=clock)
        return lambda: measures.measure_run(run(network, firing, sweeps=sweeps, **options), is_graph, burn_in)

    def _check_some_run_can_start(self) -> None:
        """Sections that are each right may not fit together. One point that fails is only recorded."""
        errors = []
        for place in (0, 0.5, 1):
            try:
                self._prepare(
                    {axis: values[round(place * (len(values) - 1))] for axis, values in self.grid.items()}, 0
                )
                return
            except InputError as error:
                errors.append(error)
            finally:
                self._latest.clear()
        has_list = any(
            isinstance(value, list)
            for name in ("rule", "timing", "machine")
            for value in self._fixed[name].values()
        )
        raise InputError(f"{errors[0]}" + "; a list of values to scan belongs in [grid]" * has_list)

    def _reused(self, make: Callable[..., Any], section: Section, *more: Any) -> Any:
        """Neighbouring runs differ only in their seed, and can share a prepared network and its chip."""
        key = repr(section), more[1:]
        if self._latest.get(make.__name__, (None,))[0] != key:
            self._latest[make.__name__] = (key, make(section, *more))
        return self._latest[make.__name__][1]

    def _section(self, name: str, point: Point) -> Section:
        varied = {key.partition(".")[2]: value for key, value in point.items() if key.startswith(f"{name}.")}
        given = {key: value for key, value in (self._fixed[name] | varied).items() if value != _UNSET}
        return {"kind": _DEFAULT_KINDS[name]} | given if name in _DEFAULT_KINDS else given

    def _axes(self, name: str) -> list[str]:
        return [axis for axis in self.grid if axis.startswith(f"{name}.")]

    def _keys(self, name: str) -> list[str]:
        return [*self._fixed[name], *(axis.partition(".")[2] for axis in self._axes(name))]

    def _check(
        self, name: str, keys_of: Callable[[Section], Collection[str]], make: Callable[[Section], Any]
    ) -> None:
        """Every key suits one of the section's variants at least, and every variant can be made."""
        axes = self._axes(name)

        def variants() -> Iterator[Section]:
            for values in product(*(self.grid[axis] for axis in axes)):
                yield self._section(name, dict(zip(axes, values, strict=True)))

        with _blaming(f"[{name}]"):
            allowed = {key: None for section in variants() for key in keys_of(section)}
        checks.known_keys(f"this [{name}]", self._keys(name), allowed)
        with _blaming(f"[{name}]"):
            for section in variants():
                make(section)

    def _refuse(self, names: Collection[str], reason: str) -> None:
        for name in filter(self._keys, names):
            raise InputError(f"[{name}] does not apply: {reason}")

    def _file(self, key: str, name: object) -> Path:
        if not isinstance(name, str):
            raise InputError(f"{key} must be a name in quotes, not {name!r:.60}")
        return self._folder / name

    def _load_machine(self, section: Section) -> Any:
        if "kind" not in section:
            raise InputError('needs a kind: "analog", "digital", "rap" or the name of a machine file')
        path, kind = self._file("kind", section["kind"]), section["kind"]
        if kind not in self._machines:
            self._machines[kind] = load_machine(path if path.suffix or path.parent != self._folder else kind)
            self.files.append(path)
        return self._machines[kind]

    def _load_network(self, section: Section) -> Network | None:
        if "file" not in section:
            return None
        path, key = self._file("file", section["file"]), (section["file"], section.get("matrix"))
        checks.choice("matrix", section.get("matrix", "graph"), ("graph", "ising"))
        if key not in self._networks:
            self._networks[key] = read_network(path, key[1])
            self.files.append(path)
        return self._networks[key][0]

    def _check_machines(self) -> None:
        if self._keys("machine"):
            self._refuse(["timing"], "a machine has its own timing")
            self._check(
                "machine",
                lambda section: ["kind", *type(self._load_machine(section)).model_fields],
                lambda section: sections.make_machine(section, self._load_machine(section)),
            )
        kinds = {machine.kind for machine in self._machines.values()}
        self._is_ring = "rap" in kinds
        if self._is_ring and len(kinds) > 1:
            raise InputError(
                "a RAP runs an MLP and the other machines a network, so each needs its own study"
            )
        if "chip" in self.grid and "analog" not in kinds:
            raise InputError("chips needs an analog machine, since no other has imperfections to draw")

    def _check_ring(self) -> None:
        from neuronet.mlp.arguments import layer_sizes

        def check_job(section: Section) -> None:
            layer_sizes(section.get("layers", ()))
            for key in sections.MLP_KEYS[1:]:
                checks.whole(key, section.get(key, 0))

        self._refuse(["network", "rule", "run"], "a RAP runs an [mlp]")
        self._check("mlp", lambda _: sections.MLP_KEYS, check_job)

    def _check_network_runs(self) -> None:
        self._refuse(["mlp"], 'it needs a [machine] with kind = "rap"')
        if "duration" in self._keys("run") and not self._machines:
            raise InputError("[run] duration needs a [machine]; without one, give sweeps")
        every_key = dict.fromkeys(sections.FILE_KEYS + sections.LATTICE_KEYS)
        checks.known_keys("[network]", self._keys("network"), every_key)
        self._check(
            "network",
            lambda section: sections.FILE_KEYS if "file" in section else sections.LATTICE_KEYS,
            lambda section: sections.make_network(section, self._load_network(section)),
        )
        any_network = sections.make_network({"size": 1}, None)
        self._check(
            "rule",
            lambda section: ["kind", *sections.rule_keys(section["kind"])],
            lambda section: sections.make_rule(section, any_network, 1),
        )
        self._check(
            "timing", lambda section: ["kind", *sections.timing_keys(section["kind"])], sections.make_timing
        )
        self._check("run", lambda _: sections.RUN_KEYS, sections.check_run)
        self._check_some_run_can_start()

    def _read_plot(self, plot: Section) -> tuple[str | None, list[str]]:
        checks.known_keys("[plot]", plot, ("x", "y"))
        if "x" in plot:
            checks.choice("[plot] x", plot["x"], [axis for axis in self.grid if axis != "chip"])
        names = plot.get("y", [])
        names = names if isinstance(names, list) else [names]
        for name in names:
            checks.choice("[plot] y", name, self.result_names)
            on_target = name in ("success", "best_energy") or name.endswith("_to_target")
            needed = "target" if on_target else "burn_in" if name == "mean_energy" else None
            if needed and needed not in self._keys("run"):
                raise InputError(f"[plot] y = {name!r} needs {needed} in [run]")
        return plot.get("x"), names

    @property
    def result_names(self) -> tuple[str, ...]:
        """All that a run may give, the most telling first."""
        return measures.RING_RESULTS if self._is_ring else measures.RUN_RESULTS
