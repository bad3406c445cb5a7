"""The figures of the states: their course in each replica, and the landscape of two modes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter

from rescca.ensemble import kish_size
from rescca.report import palette
from rescca.studies import Occupancy

STATE_COLOURS = (*palette.CATEGORICAL, palette.MUTED)

# The longest replica is drawn in this many columns, and the landscape up to this many kT.
COLUMNS, HIGHEST = 2000, 6


def draw_states(axes: Axes, states: Occupancy) -> None:
    """A strip for each replica, coloured by state. Frames without weight are left blank."""
    frames = states.frames
    length, replicas = frames.step.max() + 1, frames.replica.max()
    width, shown = -(-length // COLUMNS), frames[frames.weight > 0]
    image = np.full((replicas, -(-length // width)), np.nan)
    image[shown.replica - 1, shown.step // width] = shown.state
    extent = 0, width * image.shape[1], replicas + 0.5, 0.5
    scale = ListedColormap(STATE_COLOURS), Normalize(0.5, len(STATE_COLOURS) + 0.5)
    axes.imshow(image, *scale, aspect="auto", interpolation="none", extent=extent)
    axes.hlines(np.arange(1, replicas) + 0.5, 0, length, "white", linewidth=min(3, 20 / replicas))
    axes.set(xlabel="Frame", ylabel="Replica")
    axes.set_yticks(range(1, replicas + 1, -(-replicas // 10)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    handles: list = [
        Patch(color=colour, label=f"State {row.state}: {row.population:.0%}")
        for row, colour in zip(states.table.itertuples(), STATE_COLOURS, strict=False)
    ]
    if len(rare := states.transitions[states.transitions.few_transitions]):
        label = "Too few to test"
        handles += axes.plot(rare.step, rare.replica, "D", color=palette.INK, mfc="w", label=label)
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1))


def draw_landscape(axes: Axes, states: Occupancy) -> None:
    """−ln(density) over the two leading modes, with each state's number at its mean."""
    points, p = states.frames[["mode_1", "mode_2"]].to_numpy(), states.frames.weight.to_numpy()
    axes.set(xlabel="Shared mode 1", ylabel="Shared mode 2")
    if not points.any():
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "No motion is shared", ha="center", transform=axes.transAxes)
        return
    ends = np.quantile(points, [0.001, 0.999], axis=0, weights=p, method="inverted_cdf").T
    ends = ends + (0.15 * np.ptp(ends, axis=1, keepdims=True) + 0.1) * [-1, 1]
    density, edges = np.histogramdd(points, 120, ends, weights=p)
    density = gaussian_filter(density.T, 12 * kish_size(p) ** (-1 / 6))
    energy = -np.log(density / density.max() + 1e-9)
    ramp = LinearSegmentedColormap.from_list("", palette.SEQUENTIAL[:0:-1])
    middles = [(own[1:] + own[:-1]) / 2 for own in edges]
    filled = axes.contourf(*middles, energy, np.arange(0, HIGHEST + 0.1, 0.5), cmap=ramp)
    place = axes.inset_axes((1.03, 0, 0.04, 1))
    axes.figure.colorbar(filled, place, label="Free energy (kT)", ticks=range(HIGHEST + 1))
    for state, colour in zip(states.table.state, STATE_COLOURS, strict=False):
        x, y = np.average(points, axis=0, weights=p * (states.frames.state == state))
        ring = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour, "linewidth": 2}
        axes.annotate(str(state), (x, y), ha="center", va="center", bbox=ring)
