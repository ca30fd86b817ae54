"""The paper's published numbers."""

# ruff: noqa: F401
from recfolio.paper.printed import beside, figure2_beside, published, table2_beside
from recfolio.paper.printed import pairs_of as undivided_pairs
from recfolio.paper.printed import printed_hyperparameters as paper_settings
from recfolio.paper.printed import printed_not_different as paper_undivided_pairs
