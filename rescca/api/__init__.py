"""Takes a user's arguments; gives results that draw and save themselves."""

from rescca.api.ensembles import read_column, sample, weigh
from rescca.api.results import Result, analyze, read_result
from rescca.api.states import Comparison, Explanation, classify, compare, explain, regress
from rescca.api.studies import Domains, Panel, Scan, States, domains, panel, scan
