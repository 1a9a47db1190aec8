"""Encoder extraction against a per-file transformers loop over the whole model, each as a process from a cold cache.

Both sides use every core, and give the mean and the deviation of the hidden layers.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from common import EXTRACT, machine, timed, write_study

CASES = [  # the input, the model, voxtune's deepest layer, and a divisor for the number of files
    ("wav2vec2", "facebook/wav2vec2-base-960h", 3, 1),
    ("wav2vec2", "facebook/wav2vec2-base-960h", 12, 2),
    ("whisper", "openai/whisper-small", 4, 12),
]
LOOP = """
import sys, pandas, soundfile, soxr, torch, transformers
name, paths = sys.argv[1], pandas.read_csv(sys.argv[2])["path"]
prepare, model = transformers.AutoFeatureExtractor.from_pretrained(name), transformers.AutoModel.from_pretrained(name)
encoder, vectors = model.encoder if "whisper" in name else model, []
with torch.inference_mode():
    for samples, rate_hz in map(soundfile.read, paths):
        inputs = prepare(soxr.resample(samples, rate_hz, 16000), sampling_rate=16000, return_tensors="pt")
        states = torch.cat(encoder(**inputs, output_hidden_states=True).hidden_states)
        vectors.append(torch.cat([states.mean(1), states.std(1)], 1))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--task", help="only the rows of this task")
    parser.add_argument("--cases", type=int, nargs="+", default=range(len(CASES)))
    arguments = parser.parse_args()
    print(machine())
    rows = pd.read_csv(arguments.manifest, dtype=str)
    rows = rows[rows["task"] == arguments.task] if arguments.task else rows
    rows["path"] = [arguments.manifest.resolve().parent / path for path in rows["path"]]
    for kind, model, layer, divisor in (CASES[number] for number in arguments.cases):
        with tempfile.TemporaryDirectory() as name:
            os.environ["VOXTUNE_CACHE"] = f"{name}/cache"
            rows[::divisor].to_csv(manifest := f"{name}/manifest.csv", index=False)
            method = {"method": "probe", "input": kind, "features": {"model": model, "layer": layer}}
            study = write_study(Path(name, "study.yaml"), datasets={"d": {"manifest": manifest}}, methods=[method])
            ours, loop = (
                timed(*EXTRACT, study),
                timed(sys.executable, "-c", LOOP, model, manifest),
            )
        print(
            f"{model} to layer {layer}, {len(rows[::divisor])} files",
            f"{ours:.0f} s, loop {loop:.0f} s, {loop / ours:.1f} times faster",
        )


if __name__ == "__main__":
    main()
