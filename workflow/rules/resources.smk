# How each stage is scattered, and the memory and time that its jobs ask for.

from math import ceil

from rescca.pipeline import sizing


def size_of(wildcards):
    path = checkpoints.basis.get(protein=wildcards.protein).output.dimensions
    return sizing.Size.open(path)


def size_so_far(wildcards):
    """The dimensions, once the basis is fitted. Snakemake asks again before it starts a job."""
    path = Path(out("work/size.json", wildcards.protein))
    return sizing.Size.open(path) if path.exists() else sizing.Size()


def sized(estimate):
    """A resource that follows the dimensions, and grows with each retry."""
    return lambda wildcards, threads, attempt: attempt * estimate(
        size_so_far(wildcards), threads, wildcards
    )


def threads_for(flops):
    """Threads that follow a job's operations, so that small jobs run side by side."""
    return lambda wildcards: sizing.threads(flops(size_so_far(wildcards), wildcards))


def moment_flops(size, wildcards):
    return size.pass_flops / int(wildcards.parts)


def solve_flops(size, wildcards):
    dense = protein_of(wildcards).analysis.solver == "dense"
    return size.solve_flops + dense * size.dense_flops


def component_flops(size, _):
    return 1e7 * size.leading


def test_flops(size, wildcards):
    return size.test_flops(shifts_of(wildcards)) / int(wildcards.parts)


def subset_flops(size, _):
    return size.subset_flops / size.subset_jobs


def summary_flops(size, _):
    return size.summary_flops


def minutes_for(flops):
    return sized(lambda size, threads, wildcards: sizing.minutes(flops(size, wildcards), threads))


def bytes_of(files):
    paths = [Path(file) for file in files]
    inside = [file for path in paths if path.is_dir() for file in path.iterdir()]
    return sum(path.stat().st_size for path in paths + inside)


def memory_by_input(share, most_mb):
    """Memory as a multiple of the input's size, for a stage that streams beyond `most_mb`."""
    return lambda _, input, attempt: attempt * (
        sizing.BASE_MB + ceil(min(share * bytes_of(input) / 1e6, most_mb))
    )


def time_by_input(factor=1):
    return lambda _, input, attempt: attempt * sizing.reading_minutes(factor * bytes_of(input))


def extracted_parts(wildcards):
    """The scattered pieces of a large ensemble. A small one has none, and is read in one job."""
    counts = sizing.extraction_jobs(protein_of(wildcards).source, SCATTER_FRAMES)
    return [
        out(f"work/parts/{replica}-{part}-of-{parts}", wildcards.protein)
        for replica, parts in enumerate(counts)
        for part in range(parts)
    ]


def scattered(stage, wildcards, parts):
    return [out(f"work/{stage}/{i}-of-{parts}.npz", wildcards.protein) for i in range(parts)]


def moment_parts(wildcards):
    size = size_of(wildcards)
    return scattered("moments", wildcards, size.pass_jobs(size.pass_flops, SCATTER_FRAMES))


def evidence_inputs(wildcards):
    if not (shifts := shifts_of(wildcards)):
        return {}
    size = size_of(wildcards)
    parts = size.pass_jobs(size.test_flops(shifts), SCATTER_FRAMES)
    return {
        "components": out("work/components.npz", wildcards.protein),
        "sums": scattered("sums", wildcards, parts),
        "subsets": scattered("subsets", wildcards, size.subset_jobs),
    }


def shifts_of(wildcards):
    return protein_of(wildcards).analysis.shifts


def basis_threads(wildcards):
    """Fitting costs about as much as 20,000 operations for each byte of a short ensemble."""
    stored = Path(dihedrals_of(wildcards.protein))
    return sizing.threads(2e4 * bytes_of([stored])) if stored.exists() else 1


def basis_minutes(wildcards, input, threads, attempt):
    return attempt * min(sizing.minutes(2e4 * bytes_of([input.dihedrals]), threads), 20)


def basis_memory(wildcards, threads):
    per_thread = 1000 if protein_of(wildcards).analysis.solver == "dense" else 100
    return sizing.BASE_MB + 500 + per_thread * threads


def solve_memory(size, threads, wildcards):
    dense = protein_of(wildcards).analysis.solver == "dense"
    return size.memory_mb(3 if size.entry_bytes < 8 else 4, 0, 20) + dense * ceil(
        8e-6 * (size.residues + 8) * size.frames**2
    )


def comparison_minutes(wildcards, input, threads, attempt):
    """Six analyses of the larger state."""
    other = input.get("other_dihedrals", input.dihedrals)
    larger = max(1, bytes_of([other]) / bytes_of([input.dihedrals]))
    flops = size_so_far(wildcards).total_flops(shifts_of(wildcards))
    return attempt * sizing.minutes(6 * larger * flops, threads)


def comparison_memory(size, threads, wildcards):
    return size.memory_mb(12, threads) + 2 * size.test_mb(shifts_of(wildcards), threads)


def sampling_memory(wildcards, input):
    """A line of 80 bytes is an atom, and there is about one angle for four atoms."""
    angles = bytes_of(input) * (5 if input[0].endswith(".gz") else 1) / 320
    return sizing.BASE_MB + ceil(
        angles * (0.3 + 16e-6 * protein_of(wildcards).sampling.conformations)
    )


def sampling_minutes(wildcards, input, threads):
    size = bytes_of(input) * (5 if input[0].endswith(".gz") else 1)
    sampling = protein_of(wildcards).sampling
    each = 500 if sampling.backbone == "fixed" else 3000
    return sizing.minutes(each * size * sampling.conformations, min(threads, sampling.chains))
