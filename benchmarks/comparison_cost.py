"""The time of a comparison over that of one analysis, for 14,000 conformations of H-Ras.

python -m benchmarks.comparison_cost
"""

import time
from collections.abc import Callable

from benchmarks.shared import shared_data
from rescca import analyze, compare, explain, load


def seconds(function: Callable, *arguments: object) -> float:
    """The CPU time of one call, in all threads."""
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def main() -> None:
    """Compare the Gibbs sample with the clamped one, and explain one of its own angles."""
    folder = shared_data() / "known-couplings"
    first, second = (load(folder / f"4q21-{name}.npz") for name in ("gibbs", "clamp"))
    analysis = seconds(analyze, first)
    print(f"analyze: {analysis:.1f} s of CPU", flush=True)
    for function, other in ((compare, second), (explain, first.degrees[:, 0])):
        own = seconds(function, first, other)
        print(f"{function.__name__}: {own:.1f} s, {own / analysis:.2f} analyses", flush=True)


if __name__ == "__main__":
    main()
