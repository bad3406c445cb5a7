# From the user's files to stored values and weights.


def source_inputs(wildcards):
    return user_files(source_files(protein_of(wildcards).source))


def stamped_source(protein, _):
    return protein.source, stamp(*source_files(protein.source))


def extracted_parts(wildcards):
    """The scattered pieces of a large ensemble. A small one has none, and is read in one job."""
    counts = extraction_jobs(protein_of(wildcards).source, SCATTER_FRAMES)
    return [
        out(f"work/extract/{replica}-{part}-of-{parts}", wildcards.protein)
        for replica, parts in enumerate(counts)
        for part in range(parts)
    ]


def atoms_in(files):
    """About: a line of 80 bytes is an atom, and gzip leaves a fifth."""
    files = [path for path in files if Path(path).name != HEADER]
    return bytes_of(files) * (5 if files[0].endswith(".gz") else 1) / 80


def sampling_memory(wildcards, input):
    return BASE_MB + ceil(
        atoms_in(input) * (0.08 + 4e-6 * protein_of(wildcards).sampling.conformations)
    )


def sampling_minutes(wildcards, input, threads):
    own = protein_of(wildcards).sampling
    seconds = (2e-6 if own.backbone == "fixed" else 12e-6) * atoms_in(input) * own.conformations
    return minutes(seconds / min(threads, own.chains))


rule extract:
    input:
        source_inputs,
    output:
        part=temp(directory(out("work/extract/{replica}-{part}-of-{parts}"))),
    log:
        out("logs/extract-{replica}-{part}-of-{parts}.log"),
    resources:
        mem_mb=memory_by_input(20),
        runtime=lambda _, attempt: attempt * minutes(4 * JOB_BYTES / BYTES_PER_SECOND),
    params:
        trigger(stamped_source),
    run:
        start(rule, input, output, wildcards, threads, resources, log)


use rule extract as dihedrals with:
    input:
        source_inputs,
        parts=extracted_parts,
    output:
        out(f"work/dihedrals/{VALUES}"),
        header=out(f"work/dihedrals/{HEADER}"),
    log:
        out("logs/dihedrals.log"),
    resources:
        runtime=time_by_input(1),


use rule extract as sample with:
    output:
        out("sampled.npz"),
        out(f"work/sampled/{VALUES}"),
        header=out(f"work/sampled/{HEADER}"),
    log:
        out("logs/sample.log"),
    threads: MOST_THREADS
    resources:
        mem_mb=sampling_memory,
        runtime=sampling_minutes,
    params:
        trigger(
            lambda p, w: (
                stamped_source(p, w),
                replace(p.sampling, trajectory=False),
                p.analysis.seed,
            )
        ),


# A rule of its own, so that asking for a trajectory later reruns no analysis.
use rule sample as sampled_trajectory with:
    input:
        source_inputs,
        ensemble=lambda wildcards: header_of(wildcards.protein),
    output:
        multiext(out("sampled"), ".pdb", ".dcd"),
    log:
        out("logs/sampled_trajectory.log"),


use rule extract as weights with:
    input:
        lambda wildcards: user_files(input_files(protein_of(wildcards).weights)),
        ensemble=lambda wildcards: header_of(wildcards.protein),
    output:
        stored=out("work/weighting.npz"),
    log:
        out("logs/weights.log"),
    resources:
        runtime=time_by_input(0.1),
    params:
        trigger(lambda protein, _: (protein.weights, stamp(*input_files(protein.weights)))),


use rule weights as checksums with:
    input:
        lambda wildcards: user_files(PROJECT.recorded_files(protein_of(wildcards))),
    output:
        stored=out("work/checksums.npz"),
    log:
        out("logs/checksums.log"),
    params:
        trigger(lambda protein, _: stamp(*PROJECT.recorded_files(protein))),


# A residue that does not exist is refused before the analysis, and not after it.
use rule weights as names with:
    input:
        ensemble=lambda wildcards: header_of(wildcards.protein),
    output:
        touch(out("work/names.checked")),
    log:
        out("logs/names.log"),
    priority: 3
    localrule: True
    params:
        trigger(
            lambda protein, _: (
                protein.network,
                protein.sites,
                protein.domains,
                protein.order_parameters,
            )
        ),
