"""The order of a night: take the suite's turn, run each study, judge it, extend the trend, prune, publish."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from voxtune.errors import VoxtuneError
from voxtune.folder.layout import Folder
from voxtune.nights.judging import judge, take_scores
from voxtune.nights.night import BAD_INPUT, FAILED, Night, Problem
from voxtune.nights.publishing import write_night
from voxtune.nights.root import STUDIES, Root
from voxtune.nights.suite import Suite
from voxtune.nights.trends import extend_trend, trend_picture
from voxtune.pipeline.steps import Options, run_study
from voxtune.progress import Progress
from voxtune.reporting.blocks import Picture
from voxtune.results.saved import Results
from voxtune.results.side import Side
from voxtune.study.schema import Study
from voxtune.tracking.nights import NightRecord, Nights
from voxtune.tracking.orders import without_passwords
from voxtune.tracking.trend import Trend


@dataclass(frozen=True)
class Retention:
    """How many of the last nights keep these. The baseline always does."""

    trials: int
    folders: int | None


class Tonight:
    """A night that holds the suite's turn. A step that fails becomes one of its problems, and the rest go on."""

    def __init__(self, night: Night, run_id: str, number: int, nights: Nights, root: Root, progress: Progress) -> None:
        self._night, self._run_id, self._number = night, run_id, number
        self._nights, self._root, self._progress = nights, root, progress
        self._is_complete = False
        self.trends: dict[str, Picture] = {}

    def run(self, suite: Suite, options: Options, retention: Retention) -> None:
        baseline = self._baseline()
        ran = {name: self._run_study(name, study, options) for name, study in suite.studies.items()}
        self._is_complete = all(results is not None and not results.failures for results in ran.values())
        if baseline is not None:
            self._judge(ran, baseline)
        with self._trying("The night is not in MLflow in full"):
            self._nights.check_held(self._run_id)
            with self._trying("The trend was not extended"):
                self._extend_trend(baseline)
            with self._trying("Earlier nights were not pruned"):
                self._tidy(retention)
            self._publish()

    def _baseline(self) -> NightRecord | None:
        """A baseline that there has been is never replaced unasked, since tonight may hold the very drift."""
        records = self._nights.all()
        pinned = self._nights.pinned()
        known = pinned or self._root.baseline() or next((own.baseline for own in records[::-1] if own.baseline), "")
        self._night.baseline = known
        self._root.remember(known)
        found = next((own for own in records if own.name == pinned and not own.is_deleted), None)
        if known and found is None:
            words = f"The baseline {known} is missing from MLflow. Restore it, or pin another night with --pin."
            self._night.problems.append(Problem(FAILED, words))
        return found

    def _run_study(self, name: str, study: Study | VoxtuneError, options: Options) -> Results | None:
        night, started = self._night, time.monotonic()
        self._progress.say(f"Night {night.name}: {name}")
        with self._trying(f"The study {name} did not finish"):
            if isinstance(study, VoxtuneError):
                raise study
            with (folder := Folder(night.folder / STUDIES / name)).claimed():
                runs = self._nights.add_study(self._run_id, name, study.name, folder.marker().id)
            results = run_study(study, replace(options, out=folder.root), self._progress)
            night.study_seconds[name] = time.monotonic() - started
            take_scores(night, name, results)
            self._nights.label(runs, night.name, night.commit)
            return results
        return None

    def _judge(self, ran: dict[str, Results | None], baseline: NightRecord) -> None:
        night = self._night
        night.notes += [f"The study {name} is gone from the suite." for name in baseline.studies if name not in ran]
        for name, results in ran.items():
            if results is not None and name not in baseline.studies:
                night.notes.append(f"The study {name} is new, and is not compared until a night with it is pinned.")
            elif results is not None:
                with self._trying(f"The baseline's results of {name} cannot be read"):
                    judge(night, name, self._nights.side(baseline, name), Side.of(results))
        if ran.keys().isdisjoint(baseline.studies):
            words = "The suite shares no study with its baseline. Give it another --name, or pin this night with --pin."
            night.problems.append(Problem(BAD_INPUT, words))

    def _extend_trend(self, baseline: NightRecord | None) -> None:
        trend = Trend(self._nights.store)
        extend_trend(trend, self._night, self._number)
        for study, scores in self._night.study_scores.items():
            self.trends[study] = trend_picture(trend, study, scores, baseline.number if baseline else None)

    def _tidy(self, retention: Retention) -> None:
        night = self._night
        spared = {night.name, night.baseline, self._nights.pinned()}  # a user may have moved the pin meanwhile
        earlier = [own for own in self._nights.all() if own.run_id != self._run_id and not own.is_running]
        old = {own.name for own in earlier if own.number <= self._number - retention.trials} - spared
        if pruned := sum(self._nights.tidy(own, prune=own.name in old) for own in earlier):
            night.notes.append(f"Moved {pruned} trial runs of earlier nights to MLflow's bin.")
        if retention.folders is not None and (gone := self._root.prune(retention.folders, spared)):
            night.notes.append(f"Deleted the folders of {', '.join(gone)}.")

    def _publish(self) -> None:
        """The pin comes once MLflow holds the whole night, and before the next may start."""
        night = self._night
        night.seconds = time.time() - night.started
        is_first = not night.problems and not night.baseline and not self._nights.pinned()
        final = replace(night, baseline=night.name) if is_first else night
        self._nights.publish(self._run_id, write_night(final, self.trends))
        if is_first:
            self._nights.pin(night.name)
            night.baseline = night.name
            self._root.remember(night.name)
        tags = {"verdict": night.verdict} | ({"baseline": night.baseline} if night.baseline else {})
        self._nights.end(self._run_id, night.status, night.seconds, self._is_complete, tags)

    @contextmanager
    def _trying(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a user's method may raise anything when it is imported
            problem = Problem.of(failure, error)
            if not isinstance(error, VoxtuneError | OSError):
                problem = replace(problem, details=without_passwords(traceback.format_exc()))
            self._night.problems.append(problem)
