"""Arrays that carry their derivatives, so that a formula written once gives its exact Jacobian."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from aerostrata.arrays import Floats

Operand: TypeAlias = "Dual | Floats | float"


@dataclass(frozen=True, eq=False)
class Dual:
    """A value, and its slope: the same shape and a last axis of what it is differentiated by.

    A constant's last axis is one zero long. Axes are counted from the front.
    """

    value: Floats
    slope: Floats

    # Makes numpy leave `array * dual` to us.
    __array_ufunc__ = None

    @classmethod
    def constant(cls, value: ArrayLike) -> "Dual":
        """Return a value that depends on nothing."""
        array = np.asarray(value, np.float64)
        return cls(array, np.zeros((*array.shape, 1)))

    @classmethod
    def variables(cls, value: Floats) -> "Dual":
        """Return the values along the last axis as the variables to differentiate by."""
        count = value.shape[-1]
        return cls(value, np.broadcast_to(np.eye(count), (*value.shape, count)))

    def __getitem__(self, key: Any) -> "Dual":  # noqa: ANN401
        parts = key if isinstance(key, tuple) else (key,)
        return Dual(self.value[key], self.slope[(*parts, slice(None))])

    def __add__(self, other: Operand) -> "Dual":
        if isinstance(other, Dual):
            return Dual(self.value + other.value, self.slope + other.slope)
        value = self.value + other
        return Dual(value, np.broadcast_to(self.slope, (*value.shape, self.slope.shape[-1])))

    def __mul__(self, other: Operand) -> "Dual":
        if isinstance(other, Dual):
            slope = self.slope * other.value[..., None] + other.slope * self.value[..., None]
            return Dual(self.value * other.value, slope)
        return self._mapped(self.value * other, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Dual":
        return Dual(-self.value, -self.slope)

    def __sub__(self, other: Operand) -> "Dual":
        return self + -other

    def __rsub__(self, other: Floats | float) -> "Dual":
        return -self + other

    def __pow__(self, power: float) -> "Dual":
        return self._mapped(self.value**power, power * self.value ** (power - 1))

    def __truediv__(self, other: Operand) -> "Dual":
        return self * other**-1.0

    def exp(self) -> "Dual":
        """Return the exponential."""
        value = np.exp(self.value)
        return self._mapped(value, value)

    def log(self) -> "Dual":
        """Return the natural logarithm."""
        return self._mapped(np.log(self.value), 1 / self.value)

    def arcsinh(self) -> "Dual":
        """Return the inverse hyperbolic sine: a logarithm that turns linear near zero."""
        return self._mapped(np.arcsinh(self.value), 1 / np.hypot(1, self.value))

    def logistic(self) -> "Dual":
        """Return 1 / (1 + exp(-x))."""
        value = _logistic(self.value)
        return self._mapped(value, value * (1 - value))

    def softplus(self) -> "Dual":
        """Return ln(1 + exp(x)): max(x, 0) with its corner rounded."""
        return self._mapped(np.logaddexp(0, self.value), _logistic(self.value))

    def sum(self, axis: int) -> "Dual":
        """Return the sum along an axis."""
        return Dual(self.value.sum(axis), self.slope.sum(axis))

    def reshape(self, *shape: int) -> "Dual":
        """Return the same values in another shape."""
        value = self.value.reshape(shape)
        return Dual(value, self.slope.reshape(*value.shape, self.slope.shape[-1]))

    def swapped(self) -> "Dual":
        """Return the first two axes the other way round."""
        return Dual(self.value.swapaxes(0, 1), self.slope.swapaxes(0, 1))

    def transformed(self, matrix: Floats, axis: int) -> "Dual":
        """Return the product of a (new, old) matrix with one axis."""

        def apply(array: Floats) -> Floats:
            before, after = array.shape[:axis], array.shape[axis + 1 :]
            product = matrix @ array.reshape(*before, array.shape[axis], -1)
            return product.reshape(*before, len(matrix), *after)

        return Dual(apply(self.value), apply(self.slope))

    def deviation(self, covariance: Floats) -> Floats:
        """Return the standard deviation, given the covariance of the variables."""
        flat = self.slope.reshape(-1, len(covariance))
        variance = np.vecdot(flat @ covariance, flat).reshape(self.value.shape)
        return np.asarray(np.sqrt(np.maximum(variance, 0)))

    def _mapped(self, value: Floats, derivative: Floats | float) -> "Dual":
        return Dual(value, self.slope * np.asarray(derivative)[..., None])


def _logistic(value: Floats) -> Floats:
    # Unlike the exponential, tanh cannot overflow.
    return np.asarray((1 + np.tanh(value / 2)) / 2)


def concatenate(parts: Sequence[Dual], axis: int) -> Dual:
    """Join along an axis that they have."""
    count = max(part.slope.shape[-1] for part in parts)
    slopes = [np.broadcast_to(part.slope, (*part.value.shape, count)) for part in parts]
    return Dual(np.concatenate([part.value for part in parts], axis), np.concatenate(slopes, axis))


def stack(parts: Sequence[Dual], axis: int) -> Dual:
    """Join along a new axis."""
    return concatenate([part[(*[slice(None)] * axis, None)] for part in parts], axis)
