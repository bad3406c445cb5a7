# Explaining an observable, and comparing two states. Both start from the stored angles.


rule observable:
    input:
        unpack(ensemble_inputs),
        unpack(lambda wildcards: column_inputs(observable_of(wildcards), wildcards)),
        dimensions=out("work/size.json"),
    output:
        table=described(out("observables/{key}.csv"), "observable", "Observables", "table"),
        figure=described(out("observables/{key}.png"), "observable", "Observables", "figure"),
        facts=out("observables/{key}.json"),
        summary=out("work/observable-{key}.txt"),
    log:
        log_file("observable-{key}"),
    priority: 1
    threads: sizing.MOST_THREADS
    resources:
        mem_mb=sized(
            lambda size, threads, w: size.memory_mb(12, threads)
            + size.test_mb(shifts_of(w), threads)
        ),
        runtime=sized(
            lambda size, threads, w: sizing.minutes(2 * size.total_flops(shifts_of(w)), threads)
        ),
    params:
        **settings(
            "files",
            key=lambda protein, w: keys_of(protein, "observables")[w.key],
            observable=lambda _, w: observable_of(w),
            stamp=lambda _, w: stamp(*tables_of(observable_of(w))),
        ),
    run:
        perform("states.observable", "explaining " + params.key, locals())


rule compare:
    input:
        unpack(ensemble_inputs),
        unpack(other_inputs),
        dimensions=out("work/size.json"),
    output:
        residues=described(out("compare/{key}/residues.csv"), "compare", "Comparisons", "residues"),
        pairs=described(out("compare/{key}/pairs.csv"), "compare", "Comparisons", "pairs"),
        figure=described(out("compare/{key}/difference.png"), "compare", "Comparisons", "figure"),
        drawing=out("compare/{key}/difference.svg"),
        separation=out("compare/{key}/separation.png"),
        distributions=multiext(out("compare/{key}/distributions"), ".csv", ".png"),
        tsybakov=multiext(out("compare/{key}/tsybakov"), ".csv", ".png"),
        facts=out("compare/{key}/summary.json"),
        summary=out("work/compare-{key}.txt"),
    log:
        log_file("compare-{key}"),
    priority: 1
    threads: sizing.MOST_THREADS
    resources:
        mem_mb=sized(comparison_memory),
        runtime=comparison_minutes,
    params:
        **settings(
            "files",
            "name",
            "path",
            key=lambda protein, w: keys_of(protein, "compare")[w.key],
            other=lambda _, w: compared_with(w),
            observable=lambda _, w: condition_observable(w),
            stamp=lambda _, w: stamp(*tables_of(condition_observable(w))),
        ),
    run:
        perform("states.compare", "comparing with " + params.key, locals())
