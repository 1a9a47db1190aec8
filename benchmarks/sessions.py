"""On all of SVD's tasks at once, as the default study takes a manifest: `auto` by recording and by session."""

from svd import parser_for, run_on_svd
from voxtune.results.curves import uar_table


def main() -> None:
    methods = ["auto", "auto-session", {"method": "fusion", "params": {"alpha": 1}}]
    changes = {"datasets": {"svd": {}}, "methods": methods, "protocol": {"budgets": [10, 40, "all"]}}
    results = run_on_svd(parser_for(__doc__).parse_args(), name="svd-sessions", **changes)
    for level in ("recording", "speaker"):
        print(f"\n{level}\n{uar_table(results.curves, 'svd', level).to_string()}")


if __name__ == "__main__":
    main()
