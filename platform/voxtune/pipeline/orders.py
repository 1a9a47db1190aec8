"""What MLflow is to hold for a plan."""

from collections import defaultdict

from voxtune.files import without_folders
from voxtune.hashing import digest
from voxtune.pipeline.resolved import note_of
from voxtune.study.fingerprint import FOLDS
from voxtune.study.plan import Plan
from voxtune.tracking.orders import DatasetOrder, MethodOrder, Orders


def tracking_orders(plan: Plan, uri: str | None) -> Orders:
    study = plan.study
    by_method, methods = defaultdict(list), []
    for cell in plan.cells:
        if not cell.id.is_final and not cell.draw.dataset.shuffle:  # those would crowd the charts
            by_method[cell.id[:2]].append(cell)
    for (dataset, method), cells in by_method.items():
        cell = cells[0]
        entry = cell.configured.entry()
        protocol = cell.draw.dataset.study.protocol.model_dump(exclude={"budgets", "permutations"}, exclude_none=True)
        params = {"dataset": dataset, "method": entry.method, **protocol, **study.search.model_dump()}
        params |= {f"space.{name}": value for name, value in entry.params.items()}
        params |= {f"features.{name}": value for name, value in entry.features.items()}
        if cell.configured.pretrained:  # not their name, which may be a path
            params["weights"] = cell.configured.pretrained_digest
        if entry.input is not None:
            params["input"] = entry.input
        if cell.configured.method.per_session:
            params["per_session"] = True
        params["positive"] = cell.draw.dataset.positive
        params = without_folders(params)
        recipe = digest(cell.fingerprint | {FOLDS: ""}, params, note_of(cell.draw.dataset))
        places = {own.id[2:] for own in cells}
        methods.append(MethodOrder(dataset=dataset, method=method, params=params, recipe=recipe, cells=places))
    return Orders(
        uri=uri,
        experiment=study.name,
        budget_unit=study.protocol.budget_unit,
        trial_runs=study.tracking.trial_runs,
        upload_training_data=study.tracking.upload_training_data,
        register_models=study.tracking.register_models,
        datasets={
            d.name: DatasetOrder(classes=d.corpus.classes, positive=d.positive, note=note_of(d)) for d in plan.datasets
        },
        methods=methods,
    )
