"""The analog machine: clockless binary units with a transport delay, and a chip's imperfections."""

from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import field_validator, model_validator

from neuronet.hardware.costs import Costs
from neuronet.hardware.description import spec
from neuronet.hardware.imperfections import draw_chip
from neuronet.hardware.machine import Chip, Machine
from neuronet.network.network import Network

_OR_MEASURED = " Or the measured deviations, "


class AnalogMachine(Machine):
    """With the defaults it has no imperfection. In a file, an array may be the name of a .npy file."""

    kind: ClassVar[str] = "analog"
    measurable: ClassVar[tuple[str, ...]] = (
        "rate_spread",
        "delay",
        "delay_spread",
        "weight_mismatch",
        "bias_mismatch",
        "gain_spread",
        "wta_offset",
        "stuck",
    )

    update_interval: float = spec(1e-6, "s", "A column's mean time between updates: one sweep.", gt=0)
    clock: Literal["poisson", "periodic"] = spec(
        "poisson", "name", 'Each column\'s clock: "poisson" or "periodic".'
    )
    jitter: float = spec(
        0.0, "periods", "The width of the window in which a periodic tick falls.", ge=0, le=1
    )
    rate_spread: Any = spec(0.0, "relative", f"The spread of clock rates.{_OR_MEASURED}one a column.")
    delay: Any = spec(
        0.0,
        "s",
        "The time for a change to reach a neighbour. Or a matrix: [i, j] is from column j to column i.",
    )
    delay_spread: Any = spec(
        0.0, "relative", f"The spread of delays.{_OR_MEASURED}as a matrix like the delay's."
    )
    weight_mismatch: Any = spec(
        0.0, "relative", f"The spread of weights.{_OR_MEASURED}as a matrix like T, or like J."
    )
    symmetric_mismatch: bool = spec(
        False, "switch", "Whether the two directions of a connection share a draw."
    )
    bias_mismatch: Any = spec(
        0.0, "relative", f"The spread of biases.{_OR_MEASURED}in the shape of I, or of h."
    )
    gain_spread: Any = spec(0.0, "relative", f"The spread of the columns' gains.{_OR_MEASURED}one a column.")
    wta_offset: Any = spec(
        0.0,
        "largest weights",
        f"The spread of the offsets at a winner-takes-all circuit's inputs.{_OR_MEASURED}in the shape of I.",
    )
    stuck: Any = spec(
        0.0,
        "share",
        "The columns that are stuck at a random label. Or each column's stuck label, -1 if it works.",
    )
    chip_seed: int = spec(0, "seed", "Decides the imperfections, whatever the seed of a run.", ge=0)
    update_energy: float = spec(1e-13, "J", "The energy of one column's update.", ge=0)
    change_energy: float = spec(1e-12, "J", "The further energy when its winner changes.", ge=0)
    static_power: float = spec(1e-7, "W", "The power that each neuron draws all the time.", ge=0)

    @field_validator(*measurable, mode="before")
    @classmethod
    def _number_or_array(cls, value: Any, field: Any) -> Any:
        limit = np.inf if field.field_name in ("delay", "wta_offset") else 1
        if isinstance(value, Real) and not isinstance(value, bool):
            if not (0 <= float(value) <= limit and np.isfinite(float(value))):
                raise ValueError("must be from 0 to 1" if limit == 1 else "must be 0 or more")
            return float(value)
        array = value.tocsr(copy=True) if hasattr(value, "tocsr") else np.array(value)
        entries = array if isinstance(array, np.ndarray) else array.data
        if not array.ndim or entries.dtype.kind not in "iuf" or not np.isfinite(entries).all():
            raise ValueError("must be a number or an array of finite numbers")
        if field.field_name == "delay" and (entries < 0).any():
            raise ValueError("must be 0 or more for every connection")
        if field.field_name.endswith("spread") and (entries <= -1).any():
            raise ValueError("must hold deviations above -1")
        entries.flags.writeable = False
        return array

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.jitter and self.clock != "periodic":
            raise ValueError('jitter needs clock = "periodic"')
        return self

    def _make_chip(self, network: Network) -> Chip:
        return draw_chip(self, network)

    def seconds_per_sweep(self, network: Network) -> float:
        return self.update_interval

    def costs_of(self, network: Network, sweeps: Any, updates: Any, changes: Any) -> Costs:
        seconds = sweeps * self.update_interval
        static = seconds * self.static_power * network.K * network.columns
        return Costs(
            sweeps,
            updates,
            changes,
            seconds,
            updates * self.update_energy + changes * self.change_energy + static,
        )
