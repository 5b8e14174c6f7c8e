from .errors import InputError as InputError
from .errors import Interrupted as Interrupted
from .errors import NeuronetError as NeuronetError
from .errors import TraceError as TraceError
from .hardware.files import load_machine as load_machine
from .hardware.rap.machine import RingMachine as RingMachine
from .mlp.perceptron import MLP as MLP
from .texture.mosaics import mosaic as mosaic
from .texture.segmentation import segment as segment

__version__: str
