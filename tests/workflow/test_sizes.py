"""What a run says of the time that it will take."""

import logging
from dataclasses import replace

import numpy as np

from benchmarks import synthetic
from rescca.pipeline.sizes import announce
from rescca.settings import Column, Protein
from rescca.studies import Problem


def test_the_time_follows_the_run_s_own_pace_and_counts_its_observables(caplog):
    bare = Protein()
    problem = Problem(synthetic.independent(8, 4000, np.random.default_rng(0)), bare)

    def minutes(config, seconds, problem=problem):
        caplog.clear()
        with caplog.at_level(logging.INFO, "rescca.progress"):
            announce(problem, config, seconds)
        return sum(int(text.split()[-2].replace(",", "")) for text in caplog.messages)

    assert minutes(bare, 0.1) == 0
    assert abs(minutes(bare, 200) - 2 * minutes(bare, 100)) <= 1
    assert minutes(replace(bare, observables={"x": Column()}), 100) > minutes(bare, 100) > 0
    half = Problem(problem.dihedrals, bare, model=problem.model, share=slice(0, None, 2))
    assert minutes(bare, 50, half) == minutes(bare, 100)
