"""SciPy's minimisers. They use BLAS, so a search that takes one is recorded as not portable."""

from dataclasses import replace

from producers.chemistry.engine.arithmetic import Reals, largest
from producers.chemistry.engine.descent import Objective, Point

_FIRST_COBYLA_MOVE = 0.1  # radians


def minimise_with_scipy(
    objective: Objective, point: Point, tolerance: float, max_iterations: int, method: str
) -> Point:
    """Run COBYLA or L-BFGS-B, and return the best point that it visits."""
    from scipy.optimize import minimize

    # COBYLA needs no slope, so it alone can leave a stationary point.
    if not len(point.angles) or (method != "cobyla" and largest(point.gradient) <= tolerance):
        return point
    best = point

    def visit(angles: Reals) -> tuple[float, Reals]:
        nonlocal best
        energy, gradient = objective(angles)
        if energy < best.energy:
            best = replace(point, angles=angles.copy(), energy=energy, gradient=gradient)
        return energy, gradient

    if method == "cobyla":
        options = {
            "maxiter": max(max_iterations, len(point.angles) + 2),  # The first simplex needs n + 2.
            "rhobeg": _FIRST_COBYLA_MOVE,
            "tol": min(tolerance, 1e-4),
        }
        result = minimize(lambda x: visit(x)[0], point.angles, method=method, options=options)
    else:
        options = {"maxiter": max_iterations, "gtol": tolerance, "ftol": 1e-15}
        result = minimize(visit, point.angles, jac=True, method=method, options=options)
    return replace(best, iterations=point.iterations + int(result.get("nit", result.nfev)))
