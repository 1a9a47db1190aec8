"""Runs a study's real schedule and ledger in this process, in any order of completion."""

import random
from contextlib import closing
from dataclasses import dataclass

from voxtune.data.cache import Cache
from voxtune.features.extraction import build_table
from voxtune.folder.layout import Folder
from voxtune.folder.ledger import Ledger
from voxtune.folder.models import write_model
from voxtune.pipeline.pictures import write_pictures
from voxtune.pipeline.preparation import prepare_folder
from voxtune.pipeline.resolved import model_card, write_study
from voxtune.pipeline.tables import write_tables
from voxtune.progress import Progress
from voxtune.results.report import write_report
from voxtune.results.saved import Results
from voxtune.search.schedule import Schedule, Services
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan


@dataclass(frozen=True)
class Here:
    value: object

    def get(self):
        return self.value


def plan_of(study):
    return make_plan(load_study(study), Cache.of_user())


def table_of(dataset, features):
    corpus, grid = dataset.corpus, dataset.study.protocol.grid

    def run(batches):
        return (batch() for batch in batches)

    return build_table(corpus, len(corpus.recordings), features, grid, Cache.of_user(), run, Progress(shown=False))


def run_in_process(study, out, slots=1, order_seed=0, stop_after=None, refresh=False):
    """The results; or None if `stop_after` jobs end the run early, losing those in flight."""
    plan, folder, order = plan_of(study), Folder(out), random.Random(order_seed)
    wanted = {(cell.draw.dataset, features) for cell in plan.cells for features in cell.configured.all_features}
    tables = {(dataset.name, features): Here(table_of(dataset, features)) for dataset, features in wanted}

    def save_model(cell, params, files):
        write_model(folder.model(*cell.id[:2]), model_card(cell, params), files)

    with folder.claimed(), closing(Ledger(folder.ledger)) as ledger:
        stores = Cache(folder.stages), Cache(folder.checkpoints)
        services = Services(ledger, *stores, Here, tables, save_model, lambda count: None)
        schedule = Schedule(prepare_folder(plan, folder, ledger, refresh, lambda: None).pending, services)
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
        write_study(plan, folder)
        write_tables(plan, ledger, folder)
        write_pictures(plan, ledger, folder)
    write_report(Results(out))
    return Results(out)
