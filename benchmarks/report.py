"""Figures beside their targets, as Markdown tables."""

import math
from dataclasses import dataclass

from tabulate import tabulate


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None  # None where the test frames hold no case of it
    digits: int = 2
    lowest: float = -math.inf
    highest: float = math.inf

    @property
    def met(self) -> bool:
        return self.value is None or self.lowest <= self.value <= self.highest

    @property
    def target(self) -> str:
        bounds = (("≥", self.lowest), ("≤", self.highest))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if math.isfinite(bound))

    def __str__(self) -> str:
        if self.value is None:
            return "No such frames"
        number = f"{self.value:z.{self.digits}f}"
        return number if self.met else f"**{number}, missed**"


def show(title: str, columns: dict[str, list[Figure]], across: bool = False) -> bool:
    """Print columns that hold the same figures, or lay them `across`. Says if all are met."""
    first = next(iter(columns.values()))
    lines = [[title, *(figure.name for figure in first)]]
    if any(figure.target for figure in first):
        lines.append(["Target", *(figure.target for figure in first)])
    lines += [[name, *map(str, column)] for name, column in columns.items()]
    rows = lines if across else zip(*lines, strict=True)
    table = tabulate(rows, "firstrow", "github", disable_numparse=True)
    print(table, end="\n\n", flush=True)
    return all(figure.met for column in columns.values() for figure in column)
