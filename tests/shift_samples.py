"""Tables whose graph is known, so that changes, effects and root causes are tested without a search."""

from dataclasses import replace

import numpy as np

from driftgraph.api.queries import study_of
from driftgraph.data import Node
from driftgraph.data.names import column_and_lag
from driftgraph.findings import DrivingForce
from driftgraph.models import Models
from driftgraph.models.mechanism.terms import values_of
from driftgraph.plugin import Discovery
from driftgraph.stages import with_changes, with_effects
from driftgraph.stages.changes import with_change_tests
from driftgraph.stages.questions import with_total_effects
from driftgraph.stages.root_causes.stage import with_root_causes


def known(frame, edges, context=(), changing=(), jumps=None, **fields):
    """A study and a discovery with these edges, written as "x --> y" or "x[t-1] o-> y"; `jumps` by variable."""
    study = study_of(frame, {"context": context, "algorithm": "pc", "orientation": [], **fields})
    table, marked = study.table, [(a, b, marks) for a, marks, b in map(str.split, edges)]
    lagged = sorted({term for a, *_ in marked if (term := column_and_lag(a, ()))[1]})
    nodes = [Node(name, "continuous", lag) for name, lag in lagged]
    values = [values_of(Models(table), (table.index(name), lag))[0] for name, lag in lagged]
    table = table.with_nodes(nodes, values).with_structure(is_examined=bool(lagged))
    discovery = Discovery.from_edges(table, [*marked, *((table.context_node, name) for name in changing)])
    empty = {"parents": [], "context": [], "components": [], "eigenvalues": [], "explained": []}
    forces = {name: DrivingForce(**empty, change_points=times) for name, times in (jumps or {}).items()}
    return replace(study, table=table, models=Models(table)), discovery.with_findings(driving_forces=forces)


def changes_of(*args, **fields):
    return with_changes(*known(*args, **fields)).findings


def changes_tested(*args, **fields):
    """As `changes_of`, where the test of change decides what changes."""
    study, discovery = known(*args, **fields)
    return {"changes": [], **with_changes(study, with_change_tests(study, discovery)).findings}


def effects_of(*args, **fields):
    """Each edge's findings, by "source target"."""
    study, discovery = known(*args, **fields)
    return {
        " ".join(study.table.names(edge)): found for edge, found in with_effects(study, discovery).edge_findings.items()
    }


def answers_of(*args, **fields):
    study, discovery = known(*args, **fields)
    return with_root_causes(study, with_total_effects(study, discovery)).findings


def with_memory(noise, memory):
    """Along the last axis, from its steady state."""
    series = np.array(noise, dtype=float)
    series[..., 0] /= (1 - memory**2) ** 0.5
    for step in range(1, series.shape[-1]):
        series[..., step] += memory * series[..., step - 1]
    return series
