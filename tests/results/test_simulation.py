"""A short form of benchmarks/simulation.py, which refits real models on many corpora."""

import pytest

from support.docs import ROOT

pytestmark = pytest.mark.slow


def test_intervals_cover_the_truth_and_equal_methods_raise_few_alarms(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from simulation import simulate

    found = simulate(n_speakers=200, share_ill=0.5, corpora=15)
    assert found["coverage"].xs("uar", level="metric").to_numpy().mean() >= 0.9
    alarms = found["alarms"].loc[3]
    is_null = alarms.index.str.contains(" B")
    assert alarms[is_null].to_numpy().mean() <= 0.075
    assert alarms[~is_null].to_numpy().mean() >= 0.15
