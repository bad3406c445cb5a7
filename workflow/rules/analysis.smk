# A rule for each of the analysis's `STAGES`.


def stage_file(stage, protein="{protein}", part="{part}", parts="{parts}"):
    return out(f"work/{stage.name}{f'/{part}-of-{parts}' if stage.cut else ''}.npz", protein)


def stage_inputs(stage):
    """The ensemble, the basis, and all parts of the stages that this one needs."""

    def inputs(wildcards):
        # This makes Snakemake ask again once the basis is fitted, and the size is known.
        checkpoints.basis.get(protein=wildcards.protein)
        size, files = size_of(wildcards), ensemble_inputs(wildcards)
        for own in (STAGES[0], *stage.needs(protein_of(wildcards).analysis)):
            parts = size.jobs(own, SCATTER_FRAMES) if own.cut else 1
            files[own.name] = [stage_file(own, wildcards.protein, i, parts) for i in range(parts)]
        return files

    return inputs


def stage_trigger(stage):
    def read(protein, _):
        measured = stamp(*filter(None, [protein.order_parameters]))
        sites = protein.sites, protein.sites and protein.domains
        settings = vars(protein.analysis) | {"sites": sites, "order_parameters": measured}
        return {key: value for key, value in settings.items() if key not in stage.ignores}

    return trigger(read)


def stage_seconds(stage):
    return lambda size, wildcards: size.seconds(stage, int(wildcards.get("parts", 1)))


def threads_for(seconds):
    """One thread for each second of work, so that small jobs run side by side."""
    return lambda w: max(1, min(ceil(seconds(size_of(w), w)), MOST_THREADS))


def basis_seconds(_, wildcards):
    """A second for each megabyte of a short ensemble. Of a long one, the fit reads a sample."""
    return min(bytes_of([header_of(wildcards.protein)]) / 1e6, 900)


checkpoint basis:
    input:
        unpack(ensemble_inputs),
    output:
        stored=stage_file(STAGES[0]),
        size=out("work/size.npz"),
    log:
        out("logs/basis.log"),
    threads: threads_for(basis_seconds)
    resources:
        mem_mb=lambda w, threads: 2 * BASE_MB
        + threads * (1000 if protein_of(w).analysis.solver == "dense" else 100),
        runtime=time_by_size(basis_seconds),
    params:
        stage_trigger(STAGES[0]),
    run:
        start(rule, input, output, wildcards, threads, resources, log)


for stage in STAGES[1:]:

    rule:
        name:
            stage.name
        input:
            unpack(stage_inputs(stage)),
        output:
            stored=stage_file(stage),
        log:
            out(f"logs/{stage.name}{'-{part}-of-{parts}' if stage.cut else ''}.log"),
        # The moments come first, since their pace foretells the run's time.
        priority: 2 * (stage.name == "moments")
        threads: threads_for(stage_seconds(stage))
        resources:
            mem_mb=memory_by_size(1),
            runtime=time_by_size(stage_seconds(stage)),
        params:
            stage_trigger(stage),
        run:
            start(rule, input, output, wildcards, threads, resources, log)
