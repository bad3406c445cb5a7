"""The three strengths of the flexible model that were fitted to NMR."""

from typing import NamedTuple


class Parameters(NamedTuple):
    """The defaults are the fitted values.

    Attributes
    ----------
    prior
        The weight of the library's −ln p. It is below 1, as the library already holds the mean
        effect of packing.
    memory
        What a buried side chain gains by keeping the chi1 of the structure, and again by also
        keeping its chi2, in kT. At the surface, a structure says little of the rotamer.
    attraction
        A factor on the attraction of apolar atoms.
    """

    prior: float = 0.25
    memory: float = 2.1
    attraction: float = 2.5


FITTED = Parameters()
