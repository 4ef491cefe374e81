"""Which sections make up the report of an experiment."""

import importlib
from collections.abc import Iterator

from analysis.reports.page import Section
from analysis.reports.study import Study

# Experiments with a module of their own, which has `sections(study)`. All others get `general`.
OWN_MODULE = ("exp1", "exp2", "exp3", "syntaxgym", "clutrr")
# Benchmarks of accuracy, with no rival hypotheses to prefer.
UNFITTED = ("exp3", "syntaxgym", "clutrr")


def sections(study: Study, bayes: bool) -> Iterator[Section]:
    """The experiment's own sections, then those that every report ends with, each from `section(study)`."""
    is_scored = bool(study.hypotheses) and not study.scores.is_empty()
    own = study.experiment if is_scored and study.experiment in OWN_MODULE else "general"
    is_fitted = bayes and is_scored and own not in UNFITTED
    shared = ["preference"] * is_fitted + ["training"] * is_scored + ["checks", "runs"]
    yield from filter(None, importlib.import_module(f"analysis.reports.{own}").sections(study))
    for name in shared:
        if section := importlib.import_module(f"analysis.reports.{name}").section(study):
            yield section
