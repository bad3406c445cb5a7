"""Takes paths; gives the files of each replica, their `Atoms`, and `Chunk`s of coordinates."""

from rescca.formats.base import CHUNK_ATOMS, Atoms, Chunk, Reader
from rescca.formats.charmm import Dcd
from rescca.formats.file_kinds import (
    STRUCTURES,
    TABLE,
    TOPOLOGIES,
    TRAJECTORIES,
    is_gzip,
    kind_of,
    open_binary,
    open_text,
    reading,
    stem,
)
from rescca.formats.memory import Loaded, from_mdanalysis, from_mdtraj
from rescca.formats.pdb import overlap
from rescca.formats.periodic import (
    CONTACT,
    LONGEST_STEP,
    OVERLAP,
    closest_images,
    is_real,
    make_whole,
    mend,
    molecule_ends,
    shortest_image,
    spheres,
)
from rescca.formats.readers import (
    Models,
    first_model,
    has_several_models,
    missing_topology,
    open_reader,
    read_atoms,
)
from rescca.formats.sources import (
    FORMATS,
    all_files,
    input_files,
    replica_files,
    source_files,
    structure_files,
)
