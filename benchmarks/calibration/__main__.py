"""``python -m benchmarks.calibration [STUDY ...]`` runs the named studies, or all of them."""

from benchmarks.calibration import basics, nulls, planted
from benchmarks.shared import run_studies

run_studies(*nulls.STUDIES, *planted.STUDIES, *basics.STUDIES)
