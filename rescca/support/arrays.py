"""The type of an array. Each docstring gives its shape and unit."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
