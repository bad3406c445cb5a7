"""Takes a `Source`; gives its `Dihedrals`, in memory or stored on disk."""

from rescca.extraction.in_memory import listed, load, read
from rescca.extraction.source import Extraction
from rescca.extraction.store import (
    HEADER,
    VALUES,
    extract_part,
    merge_parts,
    open_stored,
    save_stored,
)
