"""One cell's search: which trial comes next, when to prune it, and which one wins."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from voxtune.folder.records import VALIDATION_UAR, Trial
from voxtune.method.space import Params, Space, defaults
from voxtune.protocol.seeds import derive_seed
from voxtune.search import sampler
from voxtune.study.schema import SearchSettings

WORKER_DIED = "WorkerDied: the worker process ended twice in this job (a crash, or out of memory)"
_TRIALS_BEFORE_PRUNING = 3
_DEATHS_TO_GIVE_UP = 3


@dataclass(frozen=True)
class Proposal:
    number: int
    params: Params
    bars: list[float]  # a trial whose score is below the bar after that inner fold is pruned
    epoch_bars: Sequence[float] = ()  # and so is one whose best score is, after that epoch of the first


class Search:
    """Trial 0 is the defaults. Trial n is suggested and pruned from exactly trials 0 to n - `in_flight`."""

    def __init__(
        self, space: Space, settings: SearchSettings, n_trials: int, n_folds: int, seed: int, finished: Iterable[Trial]
    ) -> None:
        self._space, self._settings, self._n_folds, self._seed = space, settings, n_folds, seed
        self.n_trials = n_trials if n_trials > 1 else 0  # a single trial is the refit itself
        self.trials = {trial.number: trial for trial in finished}
        self._started = set(self.trials)
        self._next = 0

    def propose(self) -> Proposal | None:
        """The next trial, unless it must wait for earlier ones or there is none."""
        while self._next in self._started:
            self._next += 1
        number, known = self._next, range(self._next - self._settings.in_flight + 1)
        if number >= self.n_trials or self._hopeless or any(earlier not in self.trials for earlier in known):
            return None
        self._started.add(number)
        history = [self.trials[earlier] for earlier in known]
        seed = derive_seed(self._seed, "trial", number)
        params = sampler.suggest(self._space, history, seed) if number else defaults(self._space)
        complete = [trial for trial in history if trial.state == "complete"]
        if not self._settings.prune or len(complete) < _TRIALS_BEFORE_PRUNING:
            return Proposal(number, params, [0.0] * self._n_folds)
        return Proposal(number, params, _fold_bars(complete), _epoch_bars(complete))

    def record(self, trial: Trial) -> None:
        self.trials[trial.number] = trial

    @property
    def is_over(self) -> bool:
        return len(self.trials) == len(self._started) and (len(self.trials) == self.n_trials or self._hopeless)

    def winner(self, n_groups: int) -> Params | None:
        """The defaults, unless a challenger beats them by the standard error of their score.

        On few speakers inner scores are mostly noise, and the best of them is mostly luck.
        None if no trial completed.
        """
        if not self.n_trials:
            return defaults(self._space)
        complete = [trial for _, trial in sorted(self.trials.items()) if trial.state == "complete"]
        if not complete or self._hopeless:
            return None
        first, best = complete[0], max(complete, key=lambda trial: trial.score)
        margin = math.sqrt(first.score * (1 - first.score) / n_groups)
        return first.params if first.number == 0 and best.score <= first.score + margin else best.params

    @property
    def _hopeless(self) -> bool:
        """Every death costs a new worker, so a search that opens with nothing else is given up."""
        opening = [self.trials.get(number) for number in range(_DEATHS_TO_GIVE_UP)]
        return all(trial is not None and trial.error == WORKER_DIED for trial in opening)


def _fold_bars(complete: list[Trial]) -> list[float]:
    """The median rule, as in Optuna's MedianPruner, in a form that a worker can apply alone."""
    return [*map(statistics.median, zip(*(trial.scores[:-1] for trial in complete), strict=True)), 0.0]


def _epoch_bars(complete: list[Trial]) -> list[float]:
    """The same rule within the first inner fold, once a third of its epochs have given a slow starter its chance."""
    curves = [
        [reading.value for reading in trial.readings if (reading.inner_fold, reading.metric) == (0, VALIDATION_UAR)]
        for trial in complete
    ]
    by_epoch = [[value for value in values if value is not None] for values in zip_longest(*curves)]
    medians = [statistics.median(values) for values in by_epoch if len(values) >= _TRIALS_BEFORE_PRUNING]
    return [0.0 if epoch < len(medians) / 3 else median for epoch, median in enumerate(medians)]
