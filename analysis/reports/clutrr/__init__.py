"""The report on CLUTRR: kinship reasoning over longer chains and through noise."""

from collections.abc import Iterable
from dataclasses import replace

from analysis.reports import general
from analysis.reports.clutrr import confusions, embeddings, labels, lengths, noise, training
from analysis.reports.clutrr.results import Results
from analysis.reports.common import agreement_section
from analysis.reports.page import Section
from analysis.reports.study import Study
from analysis.reports.wording import joined


def sections(study: Study) -> Iterable[Section | None]:
    results = Results(study)
    if not results.conditions:
        return general.sections(study)
    first = lengths.section(results)
    if untagged := [
        name for name in study.scores["condition"].unique().sort() if name not in results.conditions
    ]:
        caution = (
            f"Left out, since some of their test items lack a target or the tags k and pattern: {joined(untagged)}. "
            "`analysis agreement clutrr` scores them."
        )
        first = replace(first, cautions=[caution])
    added = [name for name in study.order("hypothesis", study.scores["hypothesis"]) if name != "target"]
    return [
        first,
        noise.section(results),
        embeddings.section(results),
        labels.section(results),
        confusions.section(results),
        training.section(results),
        agreement_section(study, added, "Other hypotheses") if added else None,
    ]
