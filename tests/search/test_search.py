import numpy as np
import pytest

from voxtune.folder.records import Trial
from voxtune.method import Fixed, Uniform
from voxtune.search.search import WORKER_DIED, Search
from voxtune.study.schema import SearchSettings

SPACE = {"x": Uniform(0, 1, default=0.05), "fixed": Fixed("kept")}


def trial(number, *scores, x=0.5, state="complete", error=""):
    return Trial("cell", number, {"x": x, "fixed": "kept"}, state, list(scores), 0.0, 0.0, error)


def search(finished=(), n_trials=12, seed=0, **settings):
    return Search(SPACE, SearchSettings(**settings), n_trials, 3, seed, finished)


def test_the_first_trial_is_the_defaults_and_only_k_are_in_flight():
    fresh = search()
    first, second, third = (fresh.propose() for _ in range(3))
    assert (first.params, second.number, third) == ({"x": 0.05, "fixed": "kept"}, 1, None)
    fresh.record(trial(1, 0.5, 0.5, 0.5))
    assert fresh.propose() is None


def test_trial_n_ignores_trials_after_n_minus_k():
    history = [trial(number, *[number / 10] * 3, x=number / 10) for number in range(7)]
    known, with_more = search(history[:6]), search(history)
    assert known.propose().number == 6
    assert known.propose() == with_more.propose()


def test_suggestions_gather_near_the_best():
    distances = []
    for seed in range(5):
        running = search(n_trials=24, seed=seed)
        while proposal := running.propose():
            x = proposal.params["x"]
            running.record(trial(proposal.number, *[1 - abs(x - 0.7)] * 3, x=x))
        distances += [abs(running.trials[number].params["x"] - 0.7) for number in range(14, 24)]
    assert np.median(distances) < 0.1  # at random it is 0.25


def test_the_bars_are_the_medians_of_complete_trials_and_the_last_fold_has_none():
    history = [trial(0, 0.5, 0.9, 1), trial(1, 0.7, 0.6, 1), trial(2, 0.1, state="pruned"), trial(3, 0.6, 0.8, 1)]
    assert search(history, in_flight=1).propose().bars == [0.6, 0.8, 0]
    assert search(history[:3], in_flight=1).propose().bars == [0, 0, 0]
    assert search(history, in_flight=1, prune=False).propose().bars == [0, 0, 0]


@pytest.mark.parametrize(("speakers", "winning_x"), [(10, 0.05), (400, 0.9)])
def test_a_challenger_needs_a_margin_that_shrinks_with_the_speakers(speakers, winning_x):
    history = [trial(0, 0.6, x=0.05), trial(1, 0.7, x=0.9), trial(2, 0.99, x=0.3, state="pruned")]
    assert search(history, n_trials=3).winner(speakers)["x"] == winning_x


def test_a_search_that_only_kills_workers_is_given_up():
    hopeless = search([trial(number, state="failed", error=WORKER_DIED) for number in range(3)])
    assert (hopeless.propose(), hopeless.is_over, hopeless.winner(10)) == (None, True, None)
