"""Writes seeded cases of views and formulas, with NumPy's answers, for shapes.js: FOLDER SEED COUNT LARGE TYPES."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

FOLDER, SEED, COUNT, LARGE = Path(sys.argv[1]), *map(int, sys.argv[2:5])
TYPES = sys.argv[5].split(",")
RANDOM = np.random.default_rng(SEED)
STORED: dict[str, np.ndarray] = {}

# Each part of a complex formula is chosen by a number, so that all share one kernel.
COMPLEX: dict[str, Callable] = {
    "A + B * conj(A) - 2j": lambda a, b: a + b * a.conj() - 2j,
    "A / B + 2 / A - B / 4": lambda a, b: a / b + 2 / a - b / 4,
    "exp(A) * real(B) - imag(B)": lambda a, b: np.exp(a) * b.real - b.imag,
    "complex(abs(A), arg(B))": lambda a, b: abs(a) + 1j * np.angle(b),
    "A ** 3 - B ** -2 + (A == B)": lambda a, b: a**3 - b**-2 + (a == b),
}
RARER: dict[str, Callable] = {
    "sqrt(A) + log(-B)": lambda a, b: np.sqrt(a) + np.log(-b),
    "sin(A) * cos(B)": lambda a, b: np.sin(a) * np.cos(b),
    "pow(A, B) + 2 ** A": lambda a, b: a**b + 2**a,
}


def store(array: np.ndarray) -> str:
    name = f"a{len(STORED)}"
    STORED[name] = np.array(array, order="C")
    return name


def chance(n: int) -> bool:
    return RANDOM.integers(n) == 0


def any_shape(large: bool) -> list[int]:
    if large:
        side = int(RANDOM.choice([3, 17, 301, 1024]))
        return [int(size) for size in RANDOM.permutation([side, LARGE // side + 1, *RANDOM.integers(1, 4, RANDOM.integers(2))])]
    return [0 if chance(40) else int(size) for size in RANDOM.integers(1, 7, RANDOM.integers(5))]


def filled(shape: list[int], dtype: str) -> np.ndarray:
    if dtype.startswith("complex"):
        return np.asarray(RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape), dtype)
    return np.asarray(RANDOM.integers(-12, 12, shape)).astype(dtype)


class View:
    """An array, and the calls that make it from a stored one."""

    def __init__(self, base: np.ndarray, name: str = "") -> None:
        self.base, self.array, self.name, self.calls = base, base, name or store(base), []

    def call(self, method: str, args: list) -> "View":
        self.calls.append([method, args])
        if method == "slice":
            cuts = (cut if isinstance(cut, int) else slice(*(cut or [None])) for cut in args)
            self.array = self.array[(*cuts, ...)]
        else:
            self.array = self.array.transpose(args) if method == "permute" else self.array.reshape(args)
        if self.array.size and not np.may_share_memory(self.array, self.base):
            raise ValueError("NumPy copies where Kiln refuses")
        return self

    def described(self) -> dict:
        return {"of": self.name, "calls": self.calls}


def view_shaped(shape: list[int], dtype: str, within: View | None = None) -> View:
    """Returns any view that has the shape, or one that shares memory with another."""
    if within:
        view = View(within.base, within.name)
        for call in within.calls:
            view.call(*call)
        turn = [int(axis) for axis in RANDOM.permutation(len(shape))]
        view.call("slice", [[None, None, -1] if chance(3) else None for _ in shape])
        return view.call("permute", turn) if [shape[axis] for axis in turn] == shape else view
    if chance(4):
        return View(filled(shape, dtype))
    order = np.arange(len(shape)) if chance(2) else RANDOM.permutation(len(shape))
    sizes, cuts = [], []
    for axis in order:
        begin, step = int(RANDOM.integers(3)), int(RANDOM.choice([1, 1, 1, 2, -1]))
        sizes.append(2 * begin + shape[axis] * abs(step))
        cuts.append([begin, -begin or None, step] if step > 0 else [-begin - 1, begin - 1 if begin else None, step])
    return View(filled(sizes, dtype)).call("slice", cuts).call("permute", [int(axis) for axis in np.argsort(order)])


def any_cut(size: int) -> int | list | None:
    def bound() -> int | None:
        return None if chance(2) else int(RANDOM.integers(-size - 2, size + 3))

    if chance(4):
        return size if size == 0 or chance(10) else int(RANDOM.integers(-size, size))
    return None if chance(3) else [bound(), bound(), int(RANDOM.choice([1, 1, 2, 3, -1, -2]))]


def chain(dtype: str, _: bool) -> dict:
    """Makes any calls at all, of which the last may fail."""
    view = View(filled([size + 2 for size in any_shape(False)], dtype))
    try:
        for _ in range(2):
            shape = view.array.shape
            view.call("slice", [any_cut(size) if chance(2) else None for size in shape[: RANDOM.integers(5)]])
            rank = view.array.ndim
            view.call("permute", [int(axis) - rank * int(chance(4)) for axis in (RANDOM.permutation(rank) if chance(2) else range(rank))])
            sizes = [int(size) for size in RANDOM.permutation([*view.array.shape[1:], 2 if chance(2) else 1, -1])]
            if chance(3):
                view.call("reshape", sizes[: sizes.index(-1) + 1 + RANDOM.integers(2)])
    except (IndexError, ValueError):
        return {"do": "contiguous", "views": [view.described()]}
    return {"do": "contiguous", "views": [view.described()], "want": store(view.array), "isContiguous": view.array.flags.c_contiguous}


def transfer(dtype: str, large: bool) -> dict:
    shape, do = any_shape(large), "copy" if large else str(RANDOM.choice(["copy", "copy", "fill", "write"]))
    to = view_shaped(shape, dtype)
    source = view_shaped(shape, dtype, to if chance(3) else None)
    to.array[...] = (7 + 7j if dtype.startswith("complex") else 7) if do == "fill" else source.array.copy()
    return {"do": do, "views": [source.described()], "out": to.described(), "want": store(to.base)}


def formula(dtype: str, large: bool) -> dict:
    shape = any_shape(large)
    out = view_shaped(shape, dtype) if chance(2) else None
    narrowed = [1 if chance(3) else size + int(chance(25)) for size in shape[RANDOM.integers(2) :]]
    views = [view_shaped(shape, dtype, out if chance(3) else None), view_shaped(narrowed, dtype)]
    case = {"do": "formula", "views": [view.described() for view in views], "text": "A * B - A + (i & 7 ? 1 : 2)"}
    if out:
        case["out"] = out.described()
    try:
        a, b = np.broadcast_arrays(*(view.array for view in views))
        if dtype.startswith("complex"):
            parts = COMPLEX | (RARER if len(TYPES) > 2 else {})
            case["choice"] = int(RANDOM.integers(len(parts)))
            case["text"] = "".join(f"N == {n} ? {part} : " for n, part in enumerate(parts)) + "0"
            result = list(parts.values())[case["choice"]](a.astype(complex), b.astype(complex))
        else:
            result = a * b - a + np.where(np.arange(a.size) & 7, 1, 2).reshape(a.shape).astype(dtype)
        if out:
            out.array[...] = result
    except ValueError:
        return case
    return case | {"want": store(out.base if out else np.asarray(result, dtype))}


with np.errstate(over="ignore"):
    CASES = [kind(dtype, LARGE > 0 and n % 10 == 9) for dtype in TYPES for kind in (chain, transfer, formula) for n in range(COUNT)]
np.savez(FOLDER / "arrays.npz", **STORED)
(FOLDER / "cases.json").write_text(json.dumps(CASES))
