"""Fast X-ray CT and OCT reconstruction on GPUs and CPUs.

`reconstruct()` and `reconstruct_oct()` do what the commands `ct` and `oct` do. The other functions
are single steps.

Arrays of NumPy, PyTorch, CuPy and JAX go in, and results come back as the same kind on the same
device. Each function has a plan, a class that sets the work up once for many calls.
"""

from ._axis import Axis, find_axis
from ._calibration import Calibration, Peak, calibrate
from ._calls import Iteration
from ._chain import OCTOptions
from ._contents import Instrument, Result, Scan, Spectra, Volume
from ._correction import Correction, CorrectionOptions, CorrectionReport, correct, line_integrals
from ._devices import Device, device_info
from ._fbp import FBP, FBPReport, fbp
from ._files import File, read
from ._following import Arrival
from ._geometry import Coverage, Geometry
from ._images import (
    Denoiser,
    DenoiserReport,
    Divergence,
    Gather,
    Gradient,
    denoise,
    divergence,
    estimate_noise,
    gather,
    gradient,
)
from ._jobs import Job, reconstruct, reconstruct_oct
from ._library import lib as _lib
from ._library import text as _text
from ._oct import OCT, oct
from ._oct_stream import OCTFrame, OCTStream
from ._oct_volume import OCTVolumeOptions, combine_repeats, en_face, straighten
from ._phantoms import Ellipsoid, draw_phantom, project_phantom
from ._plans import Kernel, Plan, PlanOptions
from ._probe import ProbePoint, ProbeResult, probe
from ._projector import Projector, backproject, project
from ._slicer import Slicer
from ._solver import Solver, SolverOptions, SolverReport, solve
from ._sparse import SparseMatrix, sparse_product
from ._viewer import Viewer, view
from ._write import write

__all__ = [
    "FBP",
    "OCT",
    "Arrival",
    "Axis",
    "Calibration",
    "Correction",
    "CorrectionOptions",
    "CorrectionReport",
    "Coverage",
    "Denoiser",
    "DenoiserReport",
    "Device",
    "Divergence",
    "Ellipsoid",
    "FBPReport",
    "File",
    "Gather",
    "Geometry",
    "Gradient",
    "Instrument",
    "Iteration",
    "Job",
    "Kernel",
    "OCTFrame",
    "OCTOptions",
    "OCTStream",
    "OCTVolumeOptions",
    "Peak",
    "Plan",
    "PlanOptions",
    "ProbePoint",
    "ProbeResult",
    "Projector",
    "Result",
    "Scan",
    "Slicer",
    "Solver",
    "SolverOptions",
    "SolverReport",
    "SparseMatrix",
    "Spectra",
    "Viewer",
    "Volume",
    "backproject",
    "calibrate",
    "combine_repeats",
    "correct",
    "denoise",
    "device_info",
    "divergence",
    "draw_phantom",
    "en_face",
    "estimate_noise",
    "fbp",
    "find_axis",
    "gather",
    "gradient",
    "line_integrals",
    "oct",
    "probe",
    "project",
    "project_phantom",
    "read",
    "reconstruct",
    "reconstruct_oct",
    "solve",
    "sparse_product",
    "straighten",
    "view",
    "write",
]
__version__ = _text(_lib.tl_version())
