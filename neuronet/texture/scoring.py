"""A segmentation against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError
from neuronet.texture.images import Image
from neuronet.texture.label_maps import PALETTE, LabelMap, read_label_map


@dataclass(frozen=True)
class Score:
    """`confusion[t, k]` counts the pixels of true class t that got label k.

    `truth` is in the numbering of the labels. `matched` says that it took the best one-to-one match to
    get it there; true classes left without a partner then come last.
    """

    truth: Array
    confusion: Array
    matched: bool

    @property
    def error(self) -> float:
        """The fraction of all pixels that are wrong."""
        return float(1 - np.trace(self.confusion) / self.confusion.sum())


def score(labels: Array, truth: Image, names: Sequence[str] | None = None, match: bool = False) -> Score:
    """Compare labels with a truth. `match` first pairs their classes, as an unsupervised result needs."""
    labels = checks.real_array("labels", labels)
    found = read_label_map(truth, "the truth", labels.shape)
    count = len(names) if names else int(labels.max()) + 1
    pairs = found.index.astype(np.int32) * count + labels
    overlap = np.bincount(pairs.ravel(), minlength=len(found.values) * count).reshape(-1, count)
    classes = None if match else true_classes(found, names or [str(k) for k in range(count)])
    matched = classes is None
    if classes is None:
        from scipy.optimize import linear_sum_assignment

        classes = np.full(len(overlap), -1)
        rows, columns = linear_sum_assignment(overlap, maximize=True)
        classes[rows] = columns
        classes[classes < 0] = np.arange(count, len(overlap))
    confusion = np.zeros((max(count, len(overlap)), count), np.int64)
    confusion[classes] = overlap
    return Score(classes.astype(np.uint8)[found.index], confusion, matched)


def true_classes(truth: LabelMap, names: Sequence[str]) -> Array | None:
    """The class that each value of the truth stands for, or None for colours that do not say."""
    count, values = len(names), truth.values
    if len(values) > count:
        raise InputError(f"the truth has {len(values)} different values, but there are {count} classes")
    if truth.colours is not None:
        colours = [f"#{colour:06x}" for colour in truth.colours]
        for known in (names, [f"#{bytes(colour).hex()}" for colour in PALETTE[:count]]):
            if len(set(colours) & set(known)) == len(colours):
                return np.array([known.index(colour) for colour in colours])
        # An editor numbers a palette as it likes, so its indices say no more than its colours.
        return None
    if len(values) == count:
        return np.arange(count)
    by_name = [names.index(name) for name in truth.names] if set(truth.names) <= set(names) else None
    by_number = values.astype(int).tolist() if np.isin(values, np.arange(count)).all() else None
    if by_name and by_number and by_name != by_number:
        raise InputError(
            f"the truth has the values {', '.join(truth.names)}, which may be class numbers from 0 or the "
            "classes of those names; give it in the colours of labels.png, or rename the classes"
        )
    if by_name or by_number:
        return np.array(by_name or by_number)
    raise InputError(
        f"the truth has the values {', '.join(truth.names)}; "
        f"it needs class numbers from 0 to {count - 1}, or one value for each of the {count} classes"
    )
