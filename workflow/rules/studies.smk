# The studies that stand beside the analysis, each with a section of the report.


def scan_inputs(wildcards):
    """A structure is scanned without its sampled ensemble."""
    protein, table = protein_of(wildcards), entry(wildcards, "scan")[1].measured
    files = {"files": source_inputs(wildcards) + user_files(filter(None, [table]))}
    return files if protein.sampling else files | ensemble_inputs(wildcards)


def scan_settings(protein, wildcards):
    key, own = entry(wildcards, "scan")
    edits = protein.sampling and (protein.sampling.drop, protein.sampling.mutate)
    files = stamped_source(protein, wildcards), stamp(*filter(None, [own.measured]))
    return protein.name, key, own, protein.sites[key], protein.domains, edits, files


use rule extract as scan with:
    input:
        unpack(scan_inputs),
    output:
        described("scan/{key}.csv", "scan", "Scans", "table"),
        described("scan/{key}.png", "scan", "Scans", "figure"),
        directory(out("scan/{key}/")),
        stored=out("work/scan/{key}.npz"),
    log:
        out("logs/scan-{key}.log"),
    priority: 1
    resources:
        mem_mb=lambda _, attempt: attempt * (BASE_MB + 2000),
        runtime=time_by_input(4),
    params:
        trigger(scan_settings),


use rule observable as states with:
    input:
        unpack(result_inputs),
    output:
        [described(f"states/{x}.csv", "states", "States", x) for x in ("states", "changes")],
        [described(f"states/{x}.png", "states", "States", x) for x in ("course", "landscape")],
        [out(f"states/{x}.csv") for x in ("frames", "residues", "transitions")],
        stored=out("work/states.npz"),
    log:
        out("logs/states.log"),
    params:
        trigger(lambda protein, _: (protein.states, protein.name)),


use rule states as domains with:
    output:
        [described(f"domains.{x}", "domains", "Domains", x) for x in ("csv", "png")],
        directory(out("domains")),
        stored=out("work/domains.npz"),
    log:
        out("logs/domains.log"),
    params:
        trigger(lambda protein, _: (protein.domains, protein.name)),


use rule observable as panel with:
    input:
        unpack(ensemble_inputs),
        unpack(other_inputs),
        out("work/size.npz"),
    output:
        [described(f"compare/panel.{x}", "compare", "Comparisons", x) for x in ("csv", "png")],
        multiext(out("compare/panel-residues"), ".csv", ".png"),
        stored=out("work/panel.npz"),
    log:
        out("logs/panel.log"),
    resources:
        mem_mb=lambda w, threads, attempt: len(protein_of(w).compare)
        * memory_by_size(2)(w, threads, attempt),
        runtime=time_by_size(lambda size, w: 4 * len(protein_of(w).compare) * size.total_seconds),
    params:
        trigger(lambda protein, _: (protein.analysis, protein.name, protein.other_states)),
