"""`segment`: check what was asked, and hand it to the rounds of training and labelling."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.timings import Timing
from neuronet.errors import InputError
from neuronet.texture import bootstrap
from neuronet.texture.images import (
    FilePath,
    Image,
    Images,
    is_path,
    read_image,
    read_images,
    without_outliers,
)
from neuronet.texture.label_maps import MOST_CLASSES, read_scribbles
from neuronet.texture.likelihood import Likelihood
from neuronet.texture.models import LIKELIHOODS, GreyScale, TextureModel, load_model
from neuronet.texture.multigrid import Multigrid
from neuronet.texture.result import Segmentation
from neuronet.texture.runner import Runner
from neuronet.texture.samples import check_patches, check_scribbles
from neuronet.texture.settings import refuse_unused, setting_names, take
from neuronet.texture.solvers import METHODS, build_method


def segment(
    image: Image,
    train: Images | None = None,
    *,
    scribbles: Image | Mapping[str, Image] | None = None,
    classes: int | None = None,
    model: str | TextureModel | FilePath = "mlp",
    method: str = "multigrid",
    beta: float | None = None,
    order: int = 2,
    retrain: int | None = None,
    start: str | None = None,
    timing: Timing | str | None = None,
    machine: Any = None,
    record: Any = None,
    progress: bool = True,
    seed: int | None = None,
    **settings: Any,
) -> Segmentation:
    """Label every pixel of an image with its texture. docs/segmentation.md lists all settings.

    Give one of these four:
    train: a patch for each class, as a dict by name, a list, or a folder.
    scribbles: a mask of the image's size with a few pixels of each class marked.
    classes: how many textures to find, with no training data; `start` is "clustered" or "random".
    model: a trained model or its file. Otherwise this is the kind to train, "mlp" or "gmrf".

    method: ml, icm, anneal, mpm, automata, mean-field, hierarchical or multigrid.
    beta, order: the lattice's coupling (by default the method's own) and neighbourhood.
    retrain: the most rounds of training again on the image's own labels.
    timing, machine, record: as for `simulate`. `machine` may be a network machine, a RAP, or a list of both.
    settings: those of the model and the method, such as `window` and `sweeps`.
    """
    settings = {name: value for name, value in settings.items() if value is not None}
    trained = _trained_model(model)
    sources = {"train": train, "scribbles": scribbles, "classes": classes, "a trained model": trained}
    if len(given := [name for name, source in sources.items() if source is not None]) != 1:
        raise InputError(f"give exactly one of {', '.join(sources)}; got {' and '.join(given) or 'none'}")
    if classes is not None:
        start = checks.choice("start", start or "clustered", ("clustered", "random"))
    elif start is not None:
        raise InputError("start applies to unsupervised segmentation, with classes")
    likelihood = _likelihood(trained, str(model), settings)
    solver = build_method(method, settings)
    refuse_unused(settings, f"{likelihood.name} with {solver}", LIKELIHOODS | METHODS)
    runner = Runner(checks.seed_or_new(seed), timing, machine, record, progress)
    if runner.ring and likelihood.name != "mlp":
        raise InputError(f"a RAP runs the MLP, and the model is {likelihood.name}")
    if retrain is not None:
        checks.whole("retrain", retrain, 0, 1000)
    eases = beta is None and isinstance(solver, Multigrid)
    beta = solver.default_beta(likelihood) if beta is None else checks.number("beta", beta, 0)
    checks.choice("order", order, (1, 2))

    grey = without_outliers(read_image(image))
    marks = None
    if trained:
        untrained = replace(trained, likelihood=likelihood)
    elif train is not None:
        untrained = _from_patches(read_images(train, "training patch"), likelihood)
    else:
        if scribbles is not None:
            marks, names = read_scribbles(scribbles, grey.shape)
            check_scribbles(marks, names)
        else:
            names = [str(k) for k in range(checks.whole("classes", classes, 2, MOST_CLASSES))]
        if grey.min() == grey.max():
            raise InputError(f"the image is flat, so it has no textures: every pixel is {grey.flat[0]:g}")
        untrained = TextureModel(
            tuple(names), GreyScale.of([grey]), likelihood, {}, supervised=classes is None
        )
    untrained.scale.check(grey, untrained.patches)
    count = len(untrained.names)
    checks.fits_in_memory(
        f"segmenting {grey.size:,} pixels into {count} classes", grey.size * (70 + 19 * count)
    )
    job = bootstrap.Job(
        untrained.scale.levels(grey), untrained, marks, start, solver, beta, eases, order, runner
    )
    del grey
    # Our own threads share the work; BLAS's would fight them, and could round differently by core count.
    with threadpool_limits(1, "blas"):
        return job.run(retrain)


def _trained_model(model: object) -> TextureModel | None:
    if isinstance(model, TextureModel):
        return model
    if not is_path(model):
        raise InputError(
            f"model must be {', '.join(LIKELIHOODS)}, a trained model or its file, not {model!r:.80}"
        )
    return None if model in LIKELIHOODS else load_model(str(model))


def _likelihood(trained: TextureModel | None, name: str, settings: dict[str, Any]) -> Likelihood:
    if not trained:
        return take(LIKELIHOODS[name], settings)
    for fixed in set(setting_names(trained.likelihood)) & set(settings) - {"window"}:
        raise InputError(f"{fixed} was fixed when the model was trained")
    return replace(trained.likelihood, window=settings.pop("window", trained.likelihood.window))


def _from_patches(patches: dict[str, Array], likelihood: Likelihood) -> TextureModel:
    patches = {name: without_outliers(patch) for name, patch in patches.items()}
    check_patches(patches)
    scale = GreyScale.of(list(patches.values()))
    return TextureModel(tuple(patches), scale, likelihood, {}, tuple(map(scale.levels, patches.values())))
