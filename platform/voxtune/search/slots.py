"""Dividing nodes among the kinds of trial that want them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voxtune.method.base import Resources


@dataclass(frozen=True)
class Node:
    cpus: float
    gpus: float


def allot(nodes: Sequence[Node], wishes: Mapping[Resources, int], most: int | None = None) -> dict[Resources, int]:
    """How many trials of each shape run at once, of the number that it wishes for, and `most` in all.

    Each shape gets one slot if it can. Then those that need a GPU are served first, and the others get the cores left.
    """
    free = [_Free(node.cpus, [1.0] * int(node.gpus)) for node in sorted(nodes, key=lambda node: node.gpus)]
    slots, left = dict.fromkeys(wishes, 0), most or math.inf
    for limit in (1, math.inf):
        for shape in sorted(wishes, key=lambda shape: (-shape.gpus, -shape.cpus)):
            for node in free:
                while left and slots[shape] < min(limit, wishes[shape]) and node.take(shape):
                    slots[shape] += 1
                    left -= 1
    return slots


def fits(nodes: Sequence[Node], shape: Resources) -> bool:
    return bool(allot(nodes, {shape: 1})[shape])


@dataclass
class _Free:
    cpus: float
    cards: list[float]  # the share left of each

    def take(self, shape: Resources) -> bool:
        """Ray takes a fraction from one card, and more than a card in whole ones."""
        share, count = min(shape.gpus, 1), math.ceil(shape.gpus)
        cards = [card for card, left in enumerate(self.cards) if left > share - 1e-6][:count]
        if self.cpus < shape.cpus or len(cards) < count:
            return False
        self.cpus -= shape.cpus
        for card in cards:
            self.cards[card] -= share
        return True
