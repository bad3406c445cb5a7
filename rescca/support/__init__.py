"""Plumbing that knows nothing of proteins: messages, limits, files, threads and progress."""

from rescca.support.archive import restore, store
from rescca.support.arrays import Array
from rescca.support.compiling import code_version, jit
from rescca.support.files import (
    PATH_VARIABLE,
    File,
    as_path,
    atomic,
    by_file_name,
    file_name,
    read_json,
    workflow_folder,
    write_json,
    write_text,
)
from rescca.support.limits import LIMITS, LONGEST_LINE, check_limit
from rescca.support.messages import Concern, InputError, Note, counted, listing
from rescca.support.parallel import available_threads, blas_threads, ordered_map, parallel_list
from rescca.support.progress import FAILURE, LOG, PROGRESS, QUIET_SECONDS, track
