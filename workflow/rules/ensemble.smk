# From the user's files to stored angles and weights.


rule extract:
    input:
        lambda wildcards: user_files(source_files(protein_of(wildcards).source)),
    output:
        part=temp(out("work/parts/{replica}-{part}-of-{parts}")),
    log:
        log_file("extract-{replica}-{part}-of-{parts}"),
    threads: 1
    resources:
        mem_mb=memory_by_input(20, 3000),
        runtime=lambda _, attempt: attempt * sizing.reading_minutes(4 * sizing.JOB_BYTES),
    params:
        **settings("ensemble", "source", stamp=source_stamp),
    run:
        perform("ensemble.extract", reading_part(wildcards), locals())


rule dihedrals:
    input:
        files=lambda wildcards: user_files(source_files(protein_of(wildcards).source)),
        parts=extracted_parts,
    output:
        folder=directory(out("work/dihedrals")),
    log:
        log_file("dihedrals"),
    threads: 1
    resources:
        mem_mb=memory_by_input(20, 3000),
        runtime=time_by_input(),
    params:
        **settings("ensemble", "source", stamp=source_stamp),
    run:
        perform("ensemble.dihedrals", "reading the frames", locals())


rule sample:
    input:
        lambda wildcards: user_files(source_files(protein_of(wildcards).source)),
    output:
        dihedrals=directory(out("work/sampled")),
        table=out("sampled.npz"),
    log:
        log_file("sample"),
    threads: sizing.MOST_THREADS
    resources:
        mem_mb=sampling_memory,
        runtime=sampling_minutes,
    params:
        **settings(
            "sampling",
            "source",
            stamp=source_stamp,
            sampling=lambda protein, _: replace(protein.sampling, trajectory=False),
        ),
    run:
        perform("ensemble.sample", "sampling", locals())


# The seed gives the same ensemble again, so asking for a trajectory reruns no analysis.
use rule sample as sampled_trajectory with:
    output:
        topology=out("sampled.pdb"),
        trajectory=out("sampled.dcd"),
    log:
        log_file("sampled_trajectory"),


rule weights:
    input:
        unpack(weights_inputs),
    output:
        weights=out("work/weights.npz"),
    log:
        log_file("weights"),
    threads: 1
    resources:
        mem_mb=memory_by_input(10, 3000),
        runtime=time_by_input(0.1),
    params:
        **settings(
            "ensemble", "weights", stamp=lambda protein, _: stamp(*input_files(protein.weights))
        ),
    run:
        perform("ensemble.weights", "weighting conformations", locals())


rule checksums:
    input:
        lambda wildcards: user_files(STUDY.recorded_files(protein_of(wildcards))),
    output:
        checksums=out("work/checksums.json"),
    log:
        log_file("checksums"),
    threads: 1
    resources:
        mem_mb=sizing.BASE_MB,
        runtime=time_by_input(0.1),
    params:
        **settings(
            "ensemble",
            files=lambda protein, _: STUDY.recorded_files(protein),
            stamp=lambda protein, _: stamp(*STUDY.recorded_files(protein)),
        ),
    run:
        perform("ensemble.checksums", "taking checksums", locals())
