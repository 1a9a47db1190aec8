"""The examples in the docs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def example(page, language, number=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[number]
