"""Fast X-ray CT and OCT reconstruction on GPUs and CPUs.

Arrays of NumPy, PyTorch, CuPy and JAX go in, and results come back as the same kind on the same
device. Each function has a plan, a class that sets the work up once for many calls.
"""

from ._devices import Device as Device
from ._devices import device_info as device_info
from ._fbp import FBP as FBP
from ._fbp import fbp as fbp
from ._geometry import Coverage as Coverage
from ._geometry import Geometry as Geometry
from ._library import lib as _lib
from ._library import text as _text
from ._plans import Kernel as Kernel
from ._plans import Plan as Plan
from ._plans import PlanOptions as PlanOptions
from .files import read as read

__version__ = _text(_lib.tl_version())
