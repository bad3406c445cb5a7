# Explaining an observable, and comparing two states. Both start from the stored ensembles.


def entry(wildcards, section):
    """The key and the value under `observables` or `compare` that a job is for."""
    entries = getattr(protein_of(wildcards), section)
    key = by_file_name(entries, None)[wildcards.key]
    return key, entries[key]


def tables_of(observable):
    return input_files(observable) if isinstance(observable, Column) else []


def stamped(observable):
    return observable, stamp(*tables_of(observable))


def compare_inputs(wildcards):
    if isinstance(other := entry(wildcards, "compare")[1], Condition):
        if other.state:
            return {"states": out("work/states.npz", wildcards.protein)}
        return user_files(tables_of(protein_of(wildcards).observables[other.observable]))
    return ensembles([PROJECT.folder_of(other)], "other_")


def compare_settings(protein, wildcards):
    key, other = entry(wildcards, "compare")
    if isinstance(other, Condition):
        return protein.analysis, key, other, stamped(protein.observables.get(other.observable))
    return protein.analysis, key, protein.name, PROJECT.proteins[PROJECT.folder_of(other)].name


def compare_seconds(size, wildcards):
    """Six analyses of the larger state."""
    own, other = bytes_of([header_of(wildcards.protein)]), compare_inputs(wildcards)
    theirs = bytes_of(other.get("other_ensemble", ())) if isinstance(other, dict) else 0
    return 6 * size.total_seconds * max(1, theirs / max(own, 1))


rule observable:
    input:
        unpack(ensemble_inputs),
        lambda wildcards: user_files(tables_of(entry(wildcards, "observables")[1])),
        out("work/size.npz"),
        basis=out("work/basis.npz"),
    output:
        described("observables/{key}.csv", "observable", "Observables", "table"),
        described("observables/{key}.png", "observable", "Observables", "figure"),
        out("observables/{key}.json"),
        stored=out("work/observables/{key}.npz"),
    log:
        out("logs/observable-{key}.log"),
    priority: 1
    threads: MOST_THREADS
    resources:
        mem_mb=memory_by_size(4),
        runtime=time_by_size(lambda size, _: 2 * size.total_seconds),
    params:
        trigger(lambda p, w: (p.analysis, (own := entry(w, "observables")), stamped(own[1]))),
    run:
        start(rule, input, output, wildcards, threads, resources, log)


use rule observable as compare with:
    input:
        unpack(ensemble_inputs),
        unpack(compare_inputs),
        out("work/size.npz"),
    output:
        described("compare/{key}/residues.csv", "compare", "Comparisons", "residues"),
        described("compare/{key}/pairs.csv", "compare", "Comparisons", "pairs"),
        described("compare/{key}/difference.png", "compare", "Comparisons", "figure"),
        multiext(out("compare/{key}/distributions"), ".csv", ".png"),
        multiext(out("compare/{key}/tsybakov"), ".csv", ".png"),
        [out(f"compare/{{key}}/{x}") for x in ("difference.svg", "separation.png", "summary.json")],
        stored=out("work/compare/{key}.npz"),
    log:
        out("logs/compare-{key}.log"),
    resources:
        runtime=time_by_size(compare_seconds),
    params:
        trigger(compare_settings),
