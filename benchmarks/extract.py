"""Check a study's audio and extract its features as a run does, and train nothing. Other benchmarks time it."""

import sys

from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.pipeline.features import feature_tables
from voxtune.search import cluster
from voxtune.search.capacity import Capacity
from voxtune.search.extracting import RayWorkers
from voxtune.sources import Shipment
from voxtune.study.loading import load_study
from voxtune.study.plan import make_plan

if __name__ == "__main__":
    plan = make_plan(load_study(sys.argv[1]), Cache.of_user())
    with cluster.connected(None):
        workers = RayWorkers(Capacity(None, is_private=True), Shipment({}))
        tables = dict(feature_tables(plan.cells, Extraction(Cache.of_user(), workers)))
    print(sum(table.rows.nbytes for table in tables.values()))
