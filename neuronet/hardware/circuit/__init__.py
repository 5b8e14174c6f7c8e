"""The literal circuit in SimPy, for small networks. Subclass a part and give it to `Circuit` to swap it."""

from neuronet.hardware.circuit.parts import Connection, Counter, Neuron, Selector

__all__ = ["Connection", "Counter", "Neuron", "Selector"]
