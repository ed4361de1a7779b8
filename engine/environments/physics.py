"""What the simulated machines share."""

import math

import numpy as np

from engine.compilable import compilable


@compilable
def round_to_float32(value: float) -> float:
    """Return `value` with the precision of Gymnasium's observations."""
    return np.float64(np.float32(value))


@compilable
def wrap_angle(angle: float) -> float:
    """Return the angle from −π to π that points in the direction of `angle`."""
    return (angle + math.pi) % (2 * math.pi) - math.pi
