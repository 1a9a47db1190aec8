"""How long `--help` and the demo take, the demo from an empty cache."""

import os
import statistics
import tempfile
from pathlib import Path

from common import VOXTUNE, machine, timed


def main() -> None:
    print(machine())
    print(f"  --help  {statistics.median(timed(*VOXTUNE, '--help') for _ in range(11)):.2f} s (median of 11)")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["VOXTUNE_CACHE"] = str(Path(scratch, "cache"))
        print(f"  demo    {timed(*VOXTUNE, 'demo', '--out', Path(scratch, 'demo')):.1f} s")


if __name__ == "__main__":
    main()
