"""Other tables from the same seeds: for `--shift-seeds`, and for claims that hold on most tables but not on all."""

import functools
import itertools
import sys
from contextlib import contextmanager
from math import log
from pathlib import Path

import numpy as np
import pytest
from numpy.random import SeedSequence, default_rng

FALSE_FAILURES = 1e-4
FALSE_PASSES = 0.13  # just over 1/8, so that three draws in a row are enough against half the rate


class Redrawing:
    """Stands in for `default_rng`. Seeds in the tests and the simulators give other tables; the product's stay."""

    def __init__(self, shift=0, draw=0):
        self.shift, self.draw, self.is_used = shift, draw, False

    def __call__(self, seed=None):
        caller = Path(sys._getframe(1).f_code.co_filename)
        draws_a_table = caller.is_relative_to(Path(__file__).parent) or caller.name == "simulation.py"
        if seed is None or not draws_a_table:
            return default_rng(seed)
        self.is_used = True
        entropy = [self.shift, *np.atleast_1d(seed)] if self.shift else seed
        return default_rng(SeedSequence(entropy, spawn_key=[self.draw] if self.draw else []))


@contextmanager
def redrawn(shift=None, draw=0):
    """Without a `shift`, the one that is in force stays."""
    if shift is None:
        shift = getattr(np.random.default_rng, "shift", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.random, "default_rng", redrawing := Redrawing(shift, draw))
        yield redrawing


def mostly(rate, against=None):
    """Repeats a test on new tables, until it is clear whether it holds on this share of them or only on `against`.

    This is Wald's sequential test. What holds at `rate` or above fails less than once in 10,000 runs. What holds at
    `against` or below, by default half the rate, passes about once in eight at most. So give a rate a little below the
    one that you measured. The test must draw its tables itself, not take them from its module.
    """
    against = against or rate / 2

    def decorate(test):
        @functools.wraps(test)
        def repeated(*args, **kwargs):
            evidence, held = 0, 0
            for draw in itertools.count():
                if (miss := miss_of(functools.partial(test, *args, **kwargs), draw)) is None:
                    evidence, held = evidence + log(rate / against), held + 1
                else:
                    evidence += log((1 - rate) / (1 - against))
                if evidence >= -log(FALSE_PASSES):
                    return
                if evidence <= log(FALSE_FAILURES):
                    miss.add_note(f"It held on {held} of {draw + 1} draws, and should on {rate:.0%}.")
                    raise miss

        return repeated

    return decorate


def miss_of(test, draw):
    """The assertion that fails on this draw, if any. Other errors are never put down to chance."""
    with redrawn(draw=draw) as redrawing:
        try:
            test()
        except AssertionError as error:
            miss = error
        else:
            miss = None
    if not redrawing.is_used:
        pytest.fail("This test draws no table of its own, so every repeat would be the same.")
    return miss
