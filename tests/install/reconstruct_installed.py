"""Run by an environment's own Python: reads a scan, reconstructs it, and prints what it used.

The first argument is the scan, and the rest are modules to import, in that order.
"""

import importlib
import json
import sys
from pathlib import Path

modules = {}
for name in sys.argv[2:]:
    modules[name] = importlib.import_module(name)
    if name == "tomolith":  # it loads its libraries when they are first needed
        tomolith = modules[name]
        scan = tomolith.read(sys.argv[1])
        tomolith.fbp(scan.projections, scan.geometry)
projections = tomolith.read(sys.argv[1]).projections
if h5py := modules.get("h5py"):
    with h5py.File(sys.argv[1]) as file:
        assert file["exchange/data"].shape == projections.shape
if torch := modules.get("torch"):
    projections = torch.from_numpy(projections).to("cuda" if torch.cuda.is_available() else "cpu")
volume = tomolith.fbp(projections, scan.geometry)
assert type(volume) is type(projections)
mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
found = {"package": tomolith.__file__, "middle": float(volume[:, 28:36, 28:36].mean())}
print(json.dumps(found | {"libraries": sorted(name for name in mapped if ".so" in name)}))
