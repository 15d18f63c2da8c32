"""Which lags the test never saw."""

from __future__ import annotations

from driftgraph.findings import Findings
from driftgraph.report.text.wording import counted, joined


def untested_lags(findings: Findings, a: str, b: str) -> list[str]:
    """Sentences on the lags of either variable that were no candidates for the other. None where no screen ran."""
    if not (screening := findings.lag_screen):
        return []
    sentences = []
    for cause, effect in dict.fromkeys([(a, b), (b, a)]):
        tested = sorted(lag for source, lag in screening.nominated.get(effect, ()) if source == cause)
        if not tested:
            sentences.append(f"No lag of {cause} was nominated as a cause of {effect}, so none was tested.")
        elif not set(tested).issuperset(range(1, screening.longest + 1)):
            lags = f"{'lags' if len(tested) > 1 else 'lag'} {joined(list(map(str, tested)))}"
            sentences.append(f"As a cause of {effect}, {cause} was tested at {lags} only.")
    reach = f"The screen `{screening.name}` looked back {counted(screening.longest, 'step')}, and no further."
    if not sentences:
        return [reach]
    return [*sentences, reach, 'To test every lag, set `lag_screen = "all"` and a small number of `lags`.']
