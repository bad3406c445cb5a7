"""The figures of a panel of ensembles."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from scipy.cluster.hierarchy import dendrogram, leaves_list

from rescca.report import palette
from rescca.report.figures.style import residue_axis
from rescca.significance import SUPPORTED_Q
from rescca.studies import Variants


def draw_dendrogram(axes: Axes, variants: Variants) -> str:
    """Draw the tree of the ensembles' separations, and return the caption."""
    tree = dendrogram(variants.linkage, labels=list(variants.separation), no_plot=True)
    for heights, places in zip(tree["dcoord"], tree["icoord"], strict=True):
        axes.plot(heights, (np.array(places) - 5) / 10, color=palette.BLUE, clip_on=False)
    axes.set_yticks(range(len(tree["ivl"])), tree["ivl"])
    axes.set(xlim=(0, None), ylim=(len(tree["ivl"]) - 0.5, -0.5), xlabel="Separation")
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return (
        f"Branches join at the mean separation by residues with q < {SUPPORTED_Q}; 1 is no overlap."
    )


def draw_variants(axes: Axes, variants: Variants) -> str:
    """Draw each residue's separation from the first ensemble, and return the caption."""
    table, order = variants.residues, [i for i in leaves_list(variants.linkage) if i]
    names, values = table.columns[order], table.to_numpy().T[order]
    ramp = LinearSegmentedColormap.from_list("rescca", palette.SEQUENTIAL)
    axes.set_facecolor(palette.FAINT)
    norm = PowerNorm(0.5, 0, np.nanmax(values, initial=0.05))
    image = axes.imshow(values, ramp, norm, aspect="auto", interpolation="none")
    beside = axes.inset_axes((1.02, 0, 0.02, 1))
    axes.figure.colorbar(image, cax=beside, label=f"Separation from {table.columns[0]}")
    supported = np.nonzero(variants.residue_q.to_numpy().T[order] < SUPPORTED_Q)
    mutated = np.nonzero([table.index.isin(variants.mutated[name]) for name in names])
    axes.plot(supported[1], supported[0] + 0.3, ".", ms=3, color=palette.ORANGE)
    axes.plot(mutated[1], mutated[0], "x", ms=4, color=palette.ORANGE)
    axes.set_yticks(range(len(names)), names)
    residue_axis(axes, list(table.index))
    return f"A dot marks q < {SUPPORTED_Q}, and a cross a mutation. Grey: no angle in common."
