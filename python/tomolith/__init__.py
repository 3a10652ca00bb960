"""Fast X-ray CT and OCT reconstruction on GPUs and CPUs.

Arrays of NumPy, PyTorch, CuPy and JAX go in, and results come back as the same kind on the same
device. Each function has a plan, a class that sets the work up once for many calls.
"""

from ._axis import Axis as Axis
from ._axis import find_axis as find_axis
from ._calibration import Calibration as Calibration
from ._calibration import Peak as Peak
from ._calibration import calibrate as calibrate
from ._chain import OCTOptions as OCTOptions
from ._correction import Correction as Correction
from ._correction import CorrectionOptions as CorrectionOptions
from ._correction import correct as correct
from ._correction import line_integrals as line_integrals
from ._devices import Device as Device
from ._devices import device_info as device_info
from ._fbp import FBP as FBP
from ._fbp import fbp as fbp
from ._geometry import Coverage as Coverage
from ._geometry import Geometry as Geometry
from ._images import Denoiser as Denoiser
from ._images import Divergence as Divergence
from ._images import Gather as Gather
from ._images import Gradient as Gradient
from ._images import denoise as denoise
from ._images import divergence as divergence
from ._images import estimate_noise as estimate_noise
from ._images import gather as gather
from ._images import gradient as gradient
from ._library import lib as _lib
from ._library import text as _text
from ._oct import OCT as OCT
from ._oct import oct as oct
from ._oct_stream import Frame as Frame
from ._oct_stream import OCTStream as OCTStream
from ._oct_volume import combine_repeats as combine_repeats
from ._oct_volume import en_face as en_face
from ._oct_volume import straighten as straighten
from ._phantoms import Ellipsoid as Ellipsoid
from ._phantoms import draw_phantom as draw_phantom
from ._phantoms import project_phantom as project_phantom
from ._plans import Kernel as Kernel
from ._plans import Plan as Plan
from ._plans import PlanOptions as PlanOptions
from .files import read as read
from ._probe import ProbePoint as ProbePoint
from ._probe import ProbeResult as ProbeResult
from ._probe import probe as probe
from ._projector import Projector as Projector
from ._projector import backproject as backproject
from ._projector import project as project
from ._solver import Solver as Solver
from ._solver import SolverOptions as SolverOptions
from ._solver import SolverReport as SolverReport
from ._solver import solve as solve
from ._sparse import SparseMatrix as SparseMatrix
from ._sparse import sparse_product as sparse_product

__version__ = _text(_lib.tl_version())
