"""Optuna's TPE as a pure function of the trials before, so that no order of completion can matter."""

import warnings
from collections.abc import Sequence

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from voxtune.folder.records import Trial
from voxtune.method.space import Choice, Integer, LogUniform, Params, Range, Space, defaults, searched

# Optuna's default of 10 would leave a 12-trial search random.
_STARTUP_TRIALS = 4


def suggest(space: Space, history: Sequence[Trial], seed: int) -> Params:
    distributions = {name: _distribution(dimension) for name, dimension in searched(space).items()}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(n_startup_trials=_STARTUP_TRIALS, seed=seed)
            study = optuna.create_study(direction="maximize", sampler=sampler)
            study.add_trials(_frozen(trial, distributions) for trial in history)
            return defaults(space) | study.ask(distributions).params
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distribution(dimension: Choice | Range) -> BaseDistribution:
    if isinstance(dimension, Choice):
        return CategoricalDistribution(dimension.values)
    if isinstance(dimension, Integer):
        return IntDistribution(int(dimension.low), int(dimension.high))
    return FloatDistribution(dimension.low, dimension.high, log=isinstance(dimension, LogUniform))


def _frozen(trial: Trial, distributions: dict[str, BaseDistribution]) -> FrozenTrial:
    # TPE ignores a failed trial and would return to its region. One pruned with no score ranks last.
    complete = trial.state == "complete"
    return create_trial(
        state=TrialState.COMPLETE if complete else TrialState.PRUNED,
        value=trial.score if complete else None,
        params={name: trial.params[name] for name in distributions},
        distributions=distributions,
        intermediate_values=dict(enumerate(trial.scores)),
    )
