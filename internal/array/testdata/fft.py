"""Reads a JSON list of transforms, and writes the shape and values that NumPy gives for each, in double precision."""

import json
import sys
from pathlib import Path

import numpy as np

folder, shapes = Path(sys.argv[1]), []
for number, case in enumerate(json.load(sys.stdin)):
    x = np.fromfile(folder / f"{number}.in", np.complex128 if case["Complex"] else np.float64).reshape(case["Shape"])
    lengths = case["Lengths"]
    result = getattr(np.fft, case["Name"] + "n")(x, s=lengths, axes=case["Axes"], norm=["backward", "ortho", "forward"][case["Norm"]])
    np.ascontiguousarray(result).tofile(folder / f"{number}.out")
    shapes.append(result.shape)
json.dump(shapes, sys.stdout)
