"""What every stage of an analysis starts from."""

from functools import cached_property

import numpy as np

from rescca.ensemble import Dihedrals, arrange
from rescca.formats import structure_files
from rescca.kernel import Model, Stream, chunks_of, fit_model
from rescca.protein import Structure, find_members, read_structure, side_chain_distances, touching
from rescca.sampling import Sampled, variant_of
from rescca.scores import check_dense_size
from rescca.settings import Analysis, Protein, Site
from rescca.studies.domains.partition import site_items
from rescca.studies.network import pathway_ends, with_sites
from rescca.studies.nmr.measured import assign, read_measured
from rescca.support import Array, InputError, check_limit, listing
from rescca.variables import check_chains


def given_structure(dihedrals: Dihedrals, config: Protein) -> Structure | None:
    """The ensemble's typical snapshots or, if it was sampled, its first start, whole."""
    config = dihedrals.config if isinstance(dihedrals, Sampled) else config
    if config.sampling:
        path = structure_files(config.source.ensemble)[0]
        return variant_of(read_structure(path), config.sampling, path)
    return dihedrals.typical


def site_members(dihedrals: Dihedrals, config: Protein) -> dict[str, list[str]]:
    """The analysed residues of each site. A site with none, or with all, is an `InputError`."""
    found, source = {}, config.path if config.path.name else dihedrals.source
    for name, items in config.sites.items():
        if isinstance(items, Site):
            near = touching(given_structure(dihedrals, config), items, name, source)[0]
            items = (
                *site_items(items, dihedrals, config),
                *filter(dihedrals.parents.__contains__, near),
            )
        named = find_members(dihedrals.parents, items, f"the site {name!r}", source)
        found[name] = [label for label in named if label in dihedrals.spans]
        if not found[name]:
            cause = f"no residue of the site {name!r} is analysed ({listing(named, 4)})"
            remedy = (
                "Add `positions: ca` or `angles: all` for glycine and alanine, or widen `select`."
            )
            raise InputError(source, cause, remedy)
        if len(found[name]) == len(dihedrals.spans):
            cause = f"the site {name!r} holds every residue, so none is left to score it against"
            raise InputError(source, cause, "Name fewer residues.")
    return found


def check_analysable(dihedrals: Dihedrals, settings: Analysis) -> None:
    """Refuse, before any work, an ensemble that is too small, too large or mislabelled."""
    residues = len(dihedrals.spans)
    if dihedrals.n_frames < 2:
        raise InputError(
            dihedrals.source,
            "there is only one conformation, and couplings need an ensemble of many",
            "Give a trajectory or many models, or name this file under `structure:` in place of "
            "`ensemble:` to sample its side chains.",
        )
    if residues < 2:
        raise InputError(
            dihedrals.source,
            f"a pair needs two residues with angles, and there is {residues}",
            "Widen `select`, or set `angles: all`.",
        )
    check_chains(dihedrals.typical, dihedrals.spans, dihedrals.source)
    check_limit("residues to analyse", residues, dihedrals.source)
    if settings.solver == "dense":
        check_dense_size(dihedrals, residues)


class Problem:
    """A `weighted` ensemble with a protein's settings. What they cannot serve is refused at once.

    Parameters
    ----------
    model
        From the stage `basis`, where that ran elsewhere.
    share
        Which pieces of a stage's work to do.
    """

    def __init__(
        self,
        dihedrals: Dihedrals,
        config: Protein,
        threads: int = 1,
        model: Model | None = None,
        share: slice = slice(None),
    ) -> None:
        check_analysable(dihedrals, config.analysis)
        self.dihedrals, self.settings = dihedrals, config.analysis
        self.threads, self.share, self.arranged = threads, share, arrange(dihedrals)
        self.sites = site_members(dihedrals, config)
        self.measured = read_measured(config.order_parameters) if config.order_parameters else None
        self.model = model or fit_model(self.arranged.dihedrals, self.settings, threads)
        self.stream = Stream(self.arranged.dihedrals, self.model)

    @cached_property
    def leading(self) -> Stream:
        """The features that the tests and the error bars use."""
        return self.stream.leading()

    @property
    def kept(self) -> Stream:
        """The same, for a stage that reads all of their frames more than once."""
        if self.share.step in (None, 1):
            self.leading.keep_features(self.threads)
        return self.leading

    @property
    def chunks(self) -> list[range]:
        """The `share` of the frames."""
        return chunks_of(range(self.stream.dihedrals.n_frames))[self.share]

    @cached_property
    def members(self) -> list[list[int]]:
        """The index of each site's residues."""
        index = {label: i for i, label in enumerate(self.dihedrals.spans)}
        return [[index[label] for label in labels] for labels in self.sites.values()]

    @cached_property
    def distances(self) -> Array:
        """Å between all residues and then sites, whose closest members count. NaN if unknown."""
        table = side_chain_distances(self.dihedrals.typical, list(self.dihedrals.spans))
        for _ in range(2):
            table = np.vstack([table, *(np.fmin.reduce(table[site]) for site in self.members)]).T
        return table


def check_names(dihedrals: Dihedrals, config: Protein) -> None:
    """Refuse a config whose sites, pathways or measured methyls name no residue of the protein."""
    network = with_sites(config.network, site_members(dihedrals, config))
    for name, pathway in network.pathways.items():
        pathway_ends(dihedrals.parents, name, pathway, config.path)
    if config.order_parameters:
        assign(read_measured(config.order_parameters), dihedrals.parents)
