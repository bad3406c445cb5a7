# From the result to tables, figures, networks, viewer scripts and pages.

# For each writer, its files and the settings that it reads.
FILES = {
    "tables": (
        [
            described(f"{x}.csv", x, "Tables", x)
            for x in ("pairs", "residues", "dependence", "direct")
        ]
        + [described(f"{x}.csv", "sampling", "Tables", x) for x in ("convergence", "agreement")],
        lambda protein, _: None,
    ),
    "figures": (
        [described(f"{x}.png", x, "Heatmaps", x) for x in ("dependence", "direct")]
        + [described("sampling.png", "sampling", "Sampling", "figure")]
        + [out(f"{x}.{end}") for x in ("dependence", "direct") for end in ("svg", "pdf")],
        lambda protein, _: protein.name,
    ),
    "network": (
        [
            described(f"network/{x}.csv", "network", "Networks", x)
            for x in ("hubs", "communities", "pathways")
        ]
        + [out("network/network.graphml"), directory(out("viewers"))],
        lambda protein, _: (protein.name, protein.network),
    ),
}


def marked_inputs(wildcards):
    """The result, and the domains that mark its heatmaps."""
    domains = [out("work/domains.npz", wildcards.protein)] * bool(protein_of(wildcards).domains)
    return result_inputs(wildcards) | {"domains": domains}


def page_inputs(wildcards):
    protein, folder = protein_of(wildcards), wildcards.protein
    files = other_inputs(wildcards)
    for section in ("observables", "compare"):
        keys = by_file_name(getattr(protein, section), None)
        files[section] = [out(f"work/{section}/{key}.npz", folder) for key in keys]
    files["studies"] = [
        getattr(rules, name).output.stored.format(protein=folder, key=key)
        for name, keys in studies_of(protein).items()
        for key in by_file_name(keys, None)
    ]
    return marked_inputs(wildcards) | files


for writer, (files, read) in FILES.items():

    rule:
        name:
            writer
        input:
            unpack(marked_inputs if writer == "figures" else result_inputs),
        output:
            files,
        log:
            out(f"logs/{writer}.log"),
        resources:
            mem_mb=memory_by_size(0.5),
            runtime=time_by_size(lambda size, _: size.writing_seconds),
        params:
            trigger(read),
        run:
            start(rule, input, output, wildcards, threads, resources, log)


rule page:
    input:
        unpack(page_inputs),
        checksums=out("work/checksums.npz"),
    output:
        described("report.html", "page", "Report", "page"),
        out("provenance.json"),
        summary=out("work/summary.txt"),
    log:
        out("logs/page.log"),
    resources:
        mem_mb=memory_by_size(1),
        runtime=time_by_size(lambda size, _: size.writing_seconds),
    params:
        trigger(lambda protein, _: protein),
    run:
        start(rule, input, output, wildcards, threads, resources, log)


rule index:
    input:
        [out("provenance.json", folder) for folder in PROJECT.listed],
    output:
        str(RESULTS / "index.html"),
    log:
        str(RESULTS / "logs" / "index.log"),
    localrule: True
    resources:
        runtime=minutes(0),
    run:
        start(rule, input, output, wildcards, threads, resources, log)
