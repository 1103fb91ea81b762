"""Draws the squared periods and the fitted line."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

length, period = np.loadtxt("build/periods.csv", delimiter=",", skiprows=1, unpack=True)
fit = json.loads(Path("build/fit.json").read_text())

figure = Figure(figsize=(4.5, 3), layout="constrained")
axes = figure.subplots()
axes.plot(length, fit["slope"] * length + fit["offset"], color="grey")
axes.plot(length, period**2, "o")
axes.set(xlabel="Length (m)", ylabel="Squared period (s²)")
figure.savefig("build/fit.png", dpi=200)
