"""Runs a study's real schedule and ledger in this process, in any order of completion."""

import random
from contextlib import closing
from functools import partial

from threadpoolctl import threadpool_limits

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.features.workers import Here, Workers
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.pipeline.features import feature_tables
from voxtune.pipeline.finishing import finish_folder
from voxtune.pipeline.models import save_model
from voxtune.pipeline.preparation import prepare_folder
from voxtune.results.analysis import Analysis
from voxtune.results.saved import Results
from voxtune.search.schedule import Schedule, Services
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan


class Counting(Workers):
    files = 0

    def run(self, batches, on_gpu):
        for extracted in super().run(batches, on_gpu):
            self.files += len(extracted)
            yield extracted


def plan_of(study):
    return make_plan(load_study(study), Cache.of_user())


def table_of(dataset, features):
    corpus = dataset.corpus
    return Extraction(Cache.of_user()).table(corpus, len(corpus.recordings), features, dataset.study.protocol.grid)


def run_in_process(study, out, slots=1, order_seed=0, stop_after=None, refresh=False, prepared=lambda: None):
    """The results, without the report; or None if `stop_after` jobs end the run early, losing those in flight."""
    plan, folder, order = plan_of(study), Folder(out), random.Random(order_seed)
    tables = {key: Here(table) for key, table in feature_tables(plan.cells, Extraction(Cache.of_user()))}
    # One thread, as on a worker: the last bits depend on it.
    with folder.claimed(), closing(Ledger(folder.ledger)) as ledger, threadpool_limits(1, "blas"):
        stores = Cache(folder.stages), Cache(folder.checkpoints)
        services = Services(
            ledger, *stores, Here, tables, partial(save_model, folder, Cache.of_user()), lambda count: None
        )
        schedule = Schedule(prepare_folder(plan, folder, ledger, refresh, str(out)).pending, services)
        prepared()
        running, ended = [], 0
        while True:
            while len(running) < slots and (ticket := schedule.next_ticket()):
                running.append(ticket)
            if schedule.is_done:
                break
            if ended == stop_after:
                return None
            ticket = running.pop(order.randrange(len(running)))
            schedule.record(ticket, ticket.job.run())
            ended += 1
        finish_folder(plan, folder, ledger, Cache.of_user())
    Analysis.of(Results(out), plan.study.report).save()
    return Results(out)
