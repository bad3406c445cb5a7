# From stored angles to scores and their evidence.


checkpoint basis:
    input:
        unpack(ensemble_inputs),
    output:
        model=out("work/model.npz"),
        dimensions=out("work/size.json"),
    log:
        log_file("basis"),
    threads: basis_threads
    resources:
        mem_mb=basis_memory,
        runtime=20,
    params:
        **settings("model"),
    script:
        "../scripts/basis.py"


rule moments:
    input:
        unpack(model_inputs),
    output:
        out("work/moments/{part}-of-{parts}.npz"),
    log:
        log_file("moments-{part}-of-{parts}"),
    threads: threads_for(moment_flops)
    resources:
        mem_mb=sized(lambda size, threads, _: size.memory_mb(1, chunks=threads)),
        runtime=minutes_for(moment_flops),
    params:
        **settings("model"),
    script:
        "../scripts/moments.py"


rule solve:
    input:
        unpack(model_inputs),
        moments=moment_parts,
    output:
        out("work/scores.npz"),
    log:
        log_file("solve"),
    threads: threads_for(solve_flops)
    resources:
        mem_mb=sized(solve_memory),
        runtime=minutes_for(solve_flops),
    params:
        **settings("scores"),
    script:
        "../scripts/solve.py"


rule resample:
    input:
        unpack(model_inputs),
        moments=moment_parts,
    output:
        out("work/resampled/{part}-of-{parts}.npz"),
    log:
        log_file("resample-{part}-of-{parts}"),
    threads: threads_for(resample_flops)
    resources:
        mem_mb=sized(lambda size, threads, w: size.resampling_mb(shifts_of(w), threads)),
        runtime=minutes_for(resample_flops),
    params:
        **settings("evidence"),
    script:
        "../scripts/resample.py"


rule tables:
    input:
        unpack(model_inputs),
        scores=out("work/scores.npz"),
        resampled=resampled_parts,
    output:
        result=out("work/result.npz"),
        pairs=table("pairs"),
        residues=table("residues"),
        dependence=table("dependence"),
        direct=table("direct"),
        convergence=table("convergence"),
        agreement=table("agreement"),
    log:
        log_file("tables"),
    threads: 1
    resources:
        mem_mb=sized(lambda size, _, w: size.memory_mb(0, 3, 150 + 12 * shifts_of(w))),
        runtime=sized(lambda size, *_: sizing.minutes(size.summary_flops)),
    params:
        **settings("files"),
    script:
        "../scripts/write_tables.py"
