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
        runtime=basis_minutes,
    params:
        **settings("model"),
    run:
        perform("analysis.basis", "fitting kernels", locals())


rule moments:
    input:
        unpack(model_inputs),
    output:
        moments=out("work/moments/{part}-of-{parts}.npz"),
    log:
        log_file("moments-{part}-of-{parts}"),
    threads: threads_for(moment_flops)
    resources:
        mem_mb=sized(lambda size, threads, _: size.memory_mb(1, chunks=threads)),
        runtime=minutes_for(moment_flops),
    params:
        **settings("model"),
    run:
        perform("analysis.moments", "accumulating moments", locals())


rule solve:
    input:
        unpack(model_inputs),
        moments=moment_parts,
    output:
        scores=out("work/scores.npz"),
    log:
        log_file("solve"),
    threads: threads_for(solve_flops)
    resources:
        mem_mb=sized(solve_memory),
        runtime=minutes_for(solve_flops),
    params:
        **settings("scores", "sites"),
    run:
        perform("analysis.solve", "scoring pairs", locals())


rule components:
    input:
        unpack(model_inputs),
    output:
        components=out("work/components.npz"),
    log:
        log_file("components"),
    threads: threads_for(component_flops)
    resources:
        mem_mb=sized(lambda size, *_: size.component_mb()),
        runtime=minutes_for(component_flops),
    params:
        **settings("evidence", "sites"),
    run:
        perform("analysis.components", "parting slow motions from fast ones", locals())


rule resample:
    input:
        unpack(model_inputs),
        components=out("work/components.npz"),
    output:
        sums=out("work/sums/{part}-of-{parts}.npz"),
    log:
        log_file("resample-{part}-of-{parts}"),
    threads: threads_for(test_flops)
    resources:
        mem_mb=sized(lambda size, threads, w: size.test_mb(shifts_of(w), threads)),
        runtime=minutes_for(test_flops),
    params:
        **settings("evidence"),
    run:
        perform("analysis.resample", "testing significance", locals())


rule subsets:
    input:
        unpack(model_inputs),
    output:
        scores=out("work/subsets/{part}-of-{parts}.npz"),
    log:
        log_file("subsets-{part}-of-{parts}"),
    threads: threads_for(subset_flops)
    resources:
        mem_mb=sized(lambda size, threads, _: size.subset_mb(threads)),
        runtime=minutes_for(subset_flops),
    params:
        **settings("scores"),
    run:
        perform("analysis.subsets", "finding error bars", locals())


rule tables:
    input:
        unpack(model_inputs),
        unpack(evidence_inputs),
        scores=out("work/scores.npz"),
        measured=measured_table,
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
    threads: threads_for(summary_flops)
    resources:
        mem_mb=sized(lambda size, _, w: size.test_mb(shifts_of(w), 1)),
        runtime=minutes_for(summary_flops),
    params:
        **settings("files", "sites", "order_parameters", stamp=measured_stamp),
    run:
        perform("analysis.tables", "weighing the evidence", locals())
