"""Time every command, API function, extractor and method, and rank them by their distance from a baseline."""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", choices=["command", "api", "extractor", "method"], help="default: all")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for 'GROUP NAME SIZE'")
    parser.add_argument("--out", type=Path, default=Path("runs", "timings.csv"))
    parser.add_argument("--inputs", type=Path, help="keep the inputs in this folder, for the next time")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="rank by cpu on a busy machine")
    parser.add_argument("--patience", type=float, default=240, help="the seconds after which a case has failed")
    given = parser.parse_args()
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", AWS_EC2_METADATA_DISABLED="true", KINETO_LOG_LEVEL="6")
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
        os.environ.pop(name, None)
    # Not above: each process that is timed imports this file again.
    from common import machine
    from timings.catalogue import all_cases, lacking
    from timings.ranking import ranked, row_of, spelt

    print(machine())
    given.out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="timings-") as scratch:
        cases = all_cases((given.inputs or Path(scratch)).absolute(), Path(scratch))
        rows, failures = [], [f"{what} has no case" for what in lacking(cases)]
        for case in cases:
            if case.group not in (given.groups or [case.group]) or not re.search(given.only, str(case)):
                continue
            started = time.perf_counter()
            try:
                for timing in case.run(given.patience):
                    rows.append(row_of(case, timing))
                    ranked(rows, given.clock).to_csv(given.out, index=False, float_format="%.5g")
            except RuntimeError as error:
                failures.append(f"{case} failed")
                print(error, file=sys.stderr)
            print(f"{time.perf_counter() - started:5.1f} s  {case}", file=sys.stderr)
    print(f"{spelt(ranked(rows, given.clock))}\n\nSaved as {given.out}" if rows else "Nothing was timed.")
    sys.exit("\n".join(failures) or not rows)


if __name__ == "__main__":
    main()
