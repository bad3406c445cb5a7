"""Whether couplings from one structure foretell those of MD: ``python -m benchmarks.sampling_md``.

The truth is the direct pairs of a long run, at q < 0.05 in one group, so without the distance.
Each ranking gets its average precision, over the pairs that all of them have.
"""

import pandas as pd
from sklearn.metrics import average_precision_score

import rescca
from benchmarks.discoveries import KEYS, real
from benchmarks.order_parameters import PROTOCOLS
from benchmarks.shared import shared_data


def precisions(name: str) -> dict[str, float]:
    run = real(name)
    table = rescca.analyze(run, distance_groups=False).pairs.set_index(KEYS)
    rankings = {"distance": -table.distance}
    for protocol, keywords in PROTOCOLS.items():
        found = rescca.sample(shared_data() / "reference/long-md" / f"{name}.pdb", **keywords)
        # The run of BPTI has chi1 alone.
        kept = [i for i, column in enumerate(found.columns) if column in run.columns]
        same = rescca.Dihedrals(
            found.degrees[:, kept], [found.columns[i] for i in kept], found.replicas
        )
        rankings[protocol] = (
            rescca.analyze(same, rescca.weigh(found), shifts=0).pairs.set_index(KEYS).direct
        )
    ranks = pd.DataFrame(rankings).dropna().rank()
    ranks["flexible and distance"] = ranks.flexible * ranks.distance
    truth = table.direct_q[ranks.index] < 0.05
    return {"chance": truth.mean()} | {
        k: average_precision_score(truth, own) for k, own in ranks.items()
    }


if __name__ == "__main__":
    print(pd.DataFrame({name: precisions(name) for name in ("gb3", "bpti-chi1")}).round(3))
