"""How far a job has come, in a form that can be stored and taken up on any worker."""

import json
from dataclasses import dataclass, field

import numpy as np

from voxtune.arrays import Arrays
from voxtune.folder.records import Reading

_RECORD = "voxtune.checkpoint"


@dataclass
class Checkpoint:
    seconds: float = 0.0
    readings: list[Reading] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # after each inner fold
    tallies: list[list[list[float]]] = field(default_factory=list)  # each inner fold's hits and totals by class
    epochs: int = 0  # of the fit in progress
    state: Arrays = field(default_factory=dict)  # the method's own

    def packed(self) -> Arrays:
        record = json.dumps({name: value for name, value in vars(self).items() if name != "state"})
        return {**self.state, _RECORD: np.frombuffer(record.encode(), np.uint8)}

    @classmethod
    def unpacked(cls, arrays: Arrays) -> Checkpoint:
        state = dict(arrays)
        record = json.loads(state.pop(_RECORD).tobytes())
        return cls(**record | {"readings": [Reading(*reading) for reading in record["readings"]], "state": state})
