"""`neuronet segment`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuronet.cli import common
from neuronet.cli.common import option
from neuronet.errors import InputError
from neuronet.saving import refuse_existing

if TYPE_CHECKING:
    from neuronet.texture.result import Segmentation


def command(
    context: typer.Context,
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE", help="The image to segment.")],
    train: Annotated[
        list[Path] | None, option("A folder of patches, or a file a class.", "DIR|FILE...")
    ] = None,
    scribbles: Annotated[Path | None, option("A mask with a few marks of each class.", "MASK")] = None,
    classes: Annotated[int | None, option("Find this many textures, with no training data.", "K")] = None,
    model: Annotated[str, option("mlp (the default), gmrf, or a saved model's file.", "NAME|FILE")] = "mlp",
    method: Annotated[
        str,
        option(
            "multigrid (the default), ml, icm, anneal, mpm, automata, mean-field or hierarchical.", "NAME"
        ),
    ] = "multigrid",
    out: Annotated[Path, option("The labels, as .png or .npy; labels.png by default.", "FILE")] = Path(
        "labels.png"
    ),
    truth: Annotated[Path | None, option("Report the error and the confusion matrix.", "FILE")] = None,
    confidence: Annotated[Path | None, option("Save the confidence map, as .png or .npy.", "FILE")] = None,
    plot: common.PlotFile = None,
    save_model: Annotated[Path | None, option("Save the trained model, for --model.", "FILE")] = None,
    trace: common.TraceFile = None,
    every: Annotated[int | None, option("Trace every N-th sweep; 10 by default.", "N")] = None,
    events: Annotated[bool, typer.Option("--events", help="Trace every change of winner.")] = False,
    timing: Annotated[
        str | None, option("chromatic, synchronous, sequential or asynchronous.", "NAME")
    ] = None,
    machine: Annotated[
        list[str] | None, option("analog, digital, rap or a TOML file; repeatable.", "NAME")
    ] = None,
    beta: Annotated[
        float | None, option("The coupling: by default 0.6, or with multigrid the model's best.")
    ] = None,
    order: Annotated[int, option("1 or 2 (the default): 4 or 8 neighbours.")] = 2,
    retrain: Annotated[int | None, option("The most rounds of training on the image's own labels.")] = None,
    start: Annotated[str | None, option("With --classes: clustered or random.", "NAME")] = None,
    window: Annotated[
        int | None, option("Average the likelihood over this side: 11 for gmrf, 1 for mlp.")
    ] = None,
    energy: Annotated[str | None, option("gmrf: conditional, or joint, the paper's (3).", "NAME")] = None,
    mean_window: Annotated[int | None, option("gmrf: the side of the local mean.")] = None,
    bias: Annotated[str | None, option("gmrf: the biases w, one a class.", "W,W,...")] = None,
    inputs: Annotated[str | None, option("mlp: statistics, neighbourhood or grey.", "NAME")] = None,
    neighbourhood: Annotated[int | None, option("mlp: the side of the neighbourhood.")] = None,
    hidden: Annotated[str | None, option("mlp: the units of each hidden layer.", "N,...")] = None,
    epochs: Annotated[int | None, option("mlp: passes over the patterns.")] = None,
    learning_rate: Annotated[float | None, option("mlp: the first step size.")] = None,
    synthetic: Annotated[bool | None, option("mlp: train on practice mosaics.")] = None,
    jitter: Annotated[float | None, option("mlp: how much the practice mosaics vary.")] = None,
    floor: Annotated[float | None, option("mlp: added to each likelihood.")] = None,
    initial: Annotated[str | None, option("The network's start: random or ml.", "NAME")] = None,
    sweeps: Annotated[int | None, option("The length of a run, or of a cycle of annealing.")] = None,
    beta_start: Annotated[float | None, option("Let beta rise from this value.")] = None,
    beta_sweeps: Annotated[int | None, option("The sweeps over which beta rises.")] = None,
    rule: Annotated[str | None, option("anneal, mpm: gibbs or metropolis.", "NAME")] = None,
    temperature: Annotated[str | None, option("The temperature, or each cycle's first.", "T,...")] = None,
    cooling: Annotated[str | None, option("anneal: logarithmic or geometric.", "NAME")] = None,
    burn_in: Annotated[int | None, option("mpm: the sweeps that are not counted.")] = None,
    rounds: Annotated[int | None, option("automata: how many relaxations.")] = None,
    rate: Annotated[float | None, option("automata: the learning rate a.")] = None,
    setback: Annotated[float | None, option("automata: lambda when the energy has not fallen.")] = None,
    exploration: Annotated[float | None, option("automata: the share of each start that is uniform.")] = None,
    inner: Annotated[str | None, option("hierarchical, multigrid: the method inside.", "NAME")] = None,
    windows: Annotated[str | None, option("hierarchical: the coarser stages' windows.", "N,...")] = None,
    coupling: Annotated[str | None, option("hierarchical: beta_k, between stages.", "B,...")] = None,
    levels: Annotated[int | None, option("multigrid: how many lattices.")] = None,
    seed: common.Seed = None,
    force: common.Force = False,
    as_json: common.Json = False,
) -> None:
    """Label every pixel of an image with its texture.

    Give --train, --scribbles, --classes, or a saved model with --model.
    """
    from neuronet.texture.images import read_image
    from neuronet.texture.label_maps import check_label_file, read_label_map, read_scribbles, write_map
    from neuronet.texture.result import SegmentationInterrupted
    from neuronet.texture.scoring import true_classes
    from neuronet.texture.segmentation import segment

    image, patches = _image_and_patches(images, train or [])
    sources = [image, *patches, scribbles, truth, Path(model), *map(Path, machine or [])]
    common.check_outputs([out, confidence, plot, save_model, trace], sources)
    common.check_figure(plot)
    for path in filter(None, (image, out, confidence, plot) if train and train[0].is_dir() else ()):
        if train and path.resolve().parent == train[0].resolve():
            raise InputError(f"{path} is in {train[0]}, where every image becomes a class; keep it elsewhere")
    for path in filter(None, (out, confidence)):
        check_label_file(path)
    if save_model:
        refuse_existing(save_model, force)
    grey = read_image(image)
    if truth:
        found = read_label_map(truth, "the truth", grey.shape)
        if len(patches) > 1:
            true_classes(found, [patch.stem for patch in patches])
        elif scribbles:
            true_classes(found, read_scribbles(scribbles, grey.shape)[1])

    options = {name: value for name, value in context.params.items() if name not in _OWN_OPTIONS}
    options |= {
        name: common.numbers(f"--{name}", options[name], kind)
        for name, kind in _LISTS.items()
        if options[name]
    }
    record = None
    if trace:
        from neuronet import Trace

        record = Trace(trace, 10 if every is None else every, events, force=force)
    elif every is not None or events:
        raise InputError("--every and --events need --trace")
    try:
        result, interrupted = segment(grey, patches or None, machine=machine, record=record, **options), False
    except SegmentationInterrupted as stopped:
        result, interrupted = stopped.result, True

    write_map(out, result.labels)
    if confidence:
        write_map(confidence, result.confidence)
    if save_model:
        result.model.save(save_model, force)
    report = _report(result, truth) | {"interrupted": interrupted, "out": out}
    if plot:
        from neuronet.plots.segmentation import segmentation_figure

        segmentation_figure(grey, result, truth).savefig(plot)
    (common.print_json if as_json else _print_report)(report)
    if interrupted:
        raise typer.Exit(130)


# Every other option goes to `segment` under its own name.
_OWN_OPTIONS = {"images", "train", "machine", "truth", "force", "as_json"}
_OWN_OPTIONS |= {"out", "confidence", "plot", "save_model", "trace", "every", "events"}
_LISTS = {"bias": float, "hidden": int, "temperature": float, "windows": int, "coupling": float}


def _image_and_patches(arguments: list[Path], train: list[Path]) -> tuple[Path, list[Path]]:
    """An option takes one value, so `--train a.png b.png` leaves b.png among the arguments."""
    from neuronet.texture.images import image_files

    image, *more = arguments
    is_folder = len(train) == 1 and train[0].is_dir()
    if more and (len(train) != 1 or is_folder):
        raise InputError(f"unexpected argument {more[0]}: give one image, and --train DIR or --train FILE...")
    if more and "--train" in sys.argv and image not in map(Path, sys.argv[: sys.argv.index("--train")]):
        raise InputError("name the image before --train FILE..., or it cannot be told from the patches")
    if len(train) == 1 and not train[0].exists():
        raise InputError(f"there is no file or folder {train[0]}")
    return image, image_files(train[0]) if is_folder else [*train, *more]


def _report(result: "Segmentation", truth: Path | None) -> dict[str, Any]:
    import numpy as np

    report = {
        "model": result.model.likelihood.name,
        "method": result.method,
        "shape": result.labels.shape,
        "classes": result.names,
        "pixels": np.bincount(result.labels.ravel(), minlength=len(result.names)),
        "beta": result.network.beta,
        "energy": result.energy,
        "sweeps": result.sweeps,
        "stop_reason": result.run.stop_reason,
        "changes": result.changes,
        "seed": result.seed,
    }
    if result.costs:
        report["costs"] = [asdict(cost) for cost in result.costs]
    if truth:
        score = result.score(truth)
        report |= {"error": score.error, "confusion": score.confusion, "matched": score.matched}
    return report


def _print_report(report: dict[str, Any]) -> None:
    names, pixels = report["classes"], report["pixels"]
    shares = [(k, name, f"{pixels[k] / pixels.sum():.1%}") for k, name in enumerate(names)]
    common.print_table(["label", "class", "share"], shares)
    if "error" in report:
        print(f"\nError {report['error']:.2%}" + (", after matching labels" if report["matched"] else ""))
        rows = [
            (names[k] if k < len(names) else "unmatched", *row) for k, row in enumerate(report["confusion"])
        ]
        common.print_table(["truth \\ label", *map(str, range(len(names)))], rows)
    if costs := report.get("costs"):
        print()
        rows = [
            (*list(cost.values())[:3], f"{cost['seconds']:.3g}", f"{cost['joules']:.3g}") for cost in costs
        ]
        totals = [f"{sum(cost[unit] for cost in costs):.3g}" for unit in ("seconds", "joules")]
        common.print_table(
            ["round", "stage", "machine", "seconds", "joules"], [*rows, ("all", "", "", *totals)]
        )
        print("Features and clustering are the host's work, and are not priced.")
    print("\n{model} and {method}: energy {energy:.7g}, {sweeps} sweeps in all, seed {seed}".format(**report))
    print(
        f"{'Interrupted; wrote the labels so far to' if report['interrupted'] else 'Wrote'} {report['out']}"
    )
