# From the result to figures, networks, viewer scripts and pages.


rule figures:
    input:
        unpack(result_inputs),
    output:
        dependence=described(out("dependence.png"), "dependence", "Heatmaps", "dependence"),
        direct=described(out("direct.png"), "direct", "Heatmaps", "direct"),
        sampling=described(out("sampling.png"), "sampling", "Sampling", "figure"),
        vectors=[out(f"{n}.{end}") for n in ("dependence", "direct") for end in ("svg", "pdf")],
    log:
        log_file("figures"),
    threads: 1
    resources:
        mem_mb=sized(lambda size, *_: size.memory_mb(0, pair_values=200)),
        runtime=sized(lambda size, *_: sizing.minutes(size.summary_flops)),
    params:
        **settings("files", "name"),
    run:
        perform("report.figures", "drawing figures", locals())


# A residue that does not exist is refused before the analysis, and not after it.
rule pathways:
    input:
        dihedrals=lambda wildcards: dihedrals_of(wildcards.protein),
        measured=measured_table,
    output:
        touch(out("work/pathways.checked")),
    log:
        log_file("pathways"),
    priority: 2
    localrule: True
    threads: 1
    resources:
        mem_mb=sizing.BASE_MB,
        runtime=sizing.minutes(0),
    params:
        **settings("model", "path", "network", "sites", "order_parameters"),
    run:
        perform("analysis.names", "checking the residues that the config names", locals())


rule network:
    input:
        unpack(result_inputs),
        checked=checked_pathways,
    output:
        hubs=described(out("network/hubs.csv"), "network", "Networks", "hubs"),
        communities=described(out("network/communities.csv"), "network", "Networks", "communities"),
        pathways=described(out("network/pathways.csv"), "network", "Networks", "pathways"),
        graph=out("network/network.graphml"),
        viewers=directory(out("viewers")),
    log:
        log_file("network"),
    threads: 1
    resources:
        mem_mb=sized(lambda size, *_: size.memory_mb(0, pair_values=200)),
        runtime=sized(lambda size, *_: sizing.minutes(size.summary_flops)),
    params:
        **settings("files", "name", "network"),
    run:
        perform("report.network", "tracing the network", locals())


rule page:
    input:
        unpack(result_inputs),
        checked=checked_pathways,
        checksums=out("work/checksums.json"),
        states=lambda wildcards: state_outputs(wildcards.protein),
        other_dihedrals=lambda wildcards: list(map(dihedrals_of, other_states(wildcards).values())),
        other_weights=lambda w: [out("work/weights.npz", f) for f in other_states(w).values()],
        observables=section_summaries("observables", "observable"),
        comparisons=section_summaries("compare", "compare"),
    output:
        page=described(out("report.html"), "page", "Report", "page"),
        provenance=out("provenance.json"),
        summary=out("work/summary.txt"),
    log:
        log_file("page"),
    threads: 1
    resources:
        mem_mb=sized(lambda size, *_: size.memory_mb(0, 3, 200)),
        runtime=sized(lambda size, *_: sizing.minutes(size.summary_flops)),
    params:
        **settings(
            "page",
            protein=lambda protein, _: protein,
            others=lambda _, w: {key: STUDY.proteins[f] for key, f in other_states(w).items()},
        ),
    run:
        perform("report.page", "writing the report", locals())


rule index:
    input:
        [out("provenance.json", folder) for folder in STUDY.listed],
    output:
        page=str(RESULTS / "index.html"),
    log:
        str(RESULTS / "logs" / "index.log"),
    localrule: True
    threads: 1
    resources:
        mem_mb=sizing.BASE_MB,
        runtime=sizing.minutes(0),
    run:
        perform("report.index", "writing the index", locals())
