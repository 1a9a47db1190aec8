"""On SVD, what a 12-trial search gains over a method's defaults, and over a default that is bad on purpose."""

import pandas as pd

from common import paired_difference
from svd import parser_for, run_on_svd

BAD_GAMMA = 100
PAIRS = {  # the method, its parameters when searched, and its first trial's
    "probe": ("probe", {}, {"alpha": 1}),
    "auto": ("auto", {"alpha": {"log": [0.01, 100]}}, {}),
    "acoustic-svm": ("acoustic-svm", {}, {"c": 1, "gamma_scale": 1}),
    "demographics": ("demographics", {}, {"c": 1}),
    "bad-svm": (
        "acoustic-svm",
        {"gamma_scale": {"log": [0.1, BAD_GAMMA], "default": BAD_GAMMA}},
        {"c": 1, "gamma_scale": BAD_GAMMA},
    ),
}


def main() -> None:
    methods = [
        {"method": method, "name": f"{name} {side}", "params": params}
        for name, (method, *sides) in PAIRS.items()
        for side, params in zip(["searched", "fixed"], sides, strict=True)
    ]
    results = run_on_svd(parser_for(__doc__).parse_args(), name="svd-search", methods=methods)
    points = dict(iter(results.predictions.groupby(["dataset", "method", "budget"])))

    def gain(dataset: str, first: str, second: str) -> dict[str, str]:
        return {
            budget: paired_difference(results, points[dataset, first, budget], points[dataset, second, budget], "uar")
            for budget in map(str, results.study["protocol"]["budgets"])
        }

    for dataset in results.datasets:
        gains = {name: gain(dataset, f"{name} searched", f"{name} fixed") for name in PAIRS}
        gains["repaired less good default"] = gain(dataset, "bad-svm searched", "acoustic-svm fixed")
        print(f"\n{dataset}: UAR of the search less that of its first trial\n{pd.DataFrame(gains).T.to_string()}")


if __name__ == "__main__":
    main()
