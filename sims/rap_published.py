"""The RAP's published throughput beside the model's, and how the model moves with each assumed cost."""

from pathlib import Path

from matplotlib.figure import Figure

from neuronet import RingMachine

LAYERS = (640, 640, 640)
PUBLISHED_MCPS, PUBLISHED_MCUPS = 574, 106
CHANGES = [
    ("off_chip_update_cycles", 1), ("off_chip_update_cycles", 3), ("inputs", "copied"),
    ("update_cycles", 1), ("loop_cycles", 5), ("loop_cycles", 20), ("lookup_cycles", 20),
    ("sram_wait_cycles", 1), ("dram_wait_cycles", 6), ("bus_conflict_cycles", 0), ("scalar_cycles", 2),
    ("divide_cycles", 70), ("write_cycles", 4), ("turn_cycles", 4), ("read_cycles", 2),
]  # fmt: skip


def print_published_rows() -> None:
    for nodes, published in [(40, "574 MCPS, 106 MCUPS"), (20, "200 to 300 MCPS, 30 to 60 MCUPS")]:
        costs = RingMachine(nodes=nodes).cost(LAYERS)
        print(f"{nodes} nodes: {costs.mcps:.0f} MCPS, {costs.mcups:.1f} MCUPS; published {published}")
    print("4 nodes, share of peak; published 30 to 90%")
    for size in (16, 64, 256, 640):
        costs = RingMachine(nodes=4).cost([size] * 3)
        forward, training = 2 * costs.mcps / costs.peak_mflops, costs.mflops / costs.peak_mflops
        print(f"  {size} units a layer: {forward:.0%} forward, {training:.0%} training")
    print("2 units a node, share of linear speed-up; projected about half")
    for nodes in (16, 40, 64):
        costs = RingMachine(nodes=nodes).cost([2 * nodes] * 3)
        forward, training = costs.forward_speedup / nodes, costs.speedup / nodes
        print(f"  {nodes} nodes: {forward:.0%} forward, {training:.0%} training")


def sensitivity() -> Figure:
    rap = RingMachine()
    machines = {"default": rap} | {
        f"{field}: {getattr(rap, field)} → {value}": rap.replace(**{field: value}) for field, value in CHANGES
    }
    rows = {name: machine.cost(LAYERS) for name, machine in machines.items()}
    for name, costs in rows.items():
        print(f"{name:32} {costs.mcps:4.0f} MCPS {costs.mcups:6.1f} MCUPS")
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, rate, published in zip(
        panels, ("mcps", "mcups"), (PUBLISHED_MCPS, PUBLISHED_MCUPS), strict=True
    ):
        axes.axvspan(0.95 * published, 1.05 * published, color="0.88")
        axes.plot([getattr(costs, rate) for costs in rows.values()], list(rows), "o")
        axes.set(xlabel=rate.upper(), title=f"grey: the published {published} ± 5%")
        axes.grid(axis="y", linewidth=0.3)
    panels[0].invert_yaxis()
    return figure


if __name__ == "__main__":
    print_published_rows()
    sensitivity().savefig(Path(__file__).parents[1] / "docs/figures/rap-sensitivity.png", dpi=80)
