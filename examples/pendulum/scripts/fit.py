"""Fits T² = (4π²/g) L + c, where T is the period and L the length."""

import json
import math
from pathlib import Path

import numpy as np

length, period = np.loadtxt("build/periods.csv", delimiter=",", skiprows=1, unpack=True)
(slope, offset), covariance = np.polyfit(length, period**2, 1, cov=True)
gravity = 4 * math.pi**2 / slope
fit = {
    "slope": slope,
    "offset": offset,
    "gravity": gravity,
    "gravity_error": gravity * math.sqrt(covariance[0, 0]) / slope,
    "explained": np.corrcoef(length, period**2)[0, 1] ** 2,
}
# The last bits differ between processors, and a replay compares bytes.
rounded = {name: round(float(value), 9) for name, value in fit.items()}
Path("build/fit.json").write_text(json.dumps(rounded, indent=2) + "\n")
