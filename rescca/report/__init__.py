"""Takes the records of the studies; gives what people read: figures, files and the page."""

from rescca.report.figures.domains import draw_domains
from rescca.report.figures.heatmap import draw_matrix, draw_pair
from rescca.report.figures.panel import draw_dendrogram, draw_variants
from rescca.report.figures.residue_bars import draw_prediction, draw_profile, draw_separation
from rescca.report.figures.scan import draw_scan
from rescca.report.figures.states import draw_landscape, draw_states
from rescca.report.figures.style import Size, styled
from rescca.report.files.comparison import comparison_summary, write_comparison
from rescca.report.files.observable import observable_summary, write_observable
from rescca.report.files.provenance import Outputs, checksums, provenance
from rescca.report.files.stored import read_couplings
from rescca.report.matrices import MATRIX_NAMES, SCORE_NAMES
from rescca.report.outputs import WRITERS, closing_summary, write_all, write_page, write_sampled
from rescca.report.page.build import report_html, study_html, write_index
from rescca.report.pair_details import Explainer
from rescca.report.sections.kinds import section_of
from rescca.report.summary import terminal_summary
