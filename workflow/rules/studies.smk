# The studies that stand beside the analysis, each with a section of the report.


def scan_inputs(wildcards):
    """A structure is scanned without its sampled ensemble."""
    protein, table = protein_of(wildcards), entry(wildcards, "scan")[1].measured
    files = {"files": source_inputs(wildcards) + user_files(filter(None, [table]))}
    return files if protein.sampling else files | ensemble_inputs(wildcards)


def scan_settings(protein, wildcards):
    key, own = entry(wildcards, "scan")
    dropped, table = protein.sampling and protein.sampling.drop, filter(None, [own.measured])
    return key, own, protein.sites[key], stamped_source(protein, wildcards), dropped, stamp(*table)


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
