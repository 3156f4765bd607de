"""Writes seeded cases for kiln/array, with what NumPy gives for each.

Usage: cases.py FOLDER SEED COUNT MOST TYPES OPERATIONS. MOST bounds an array's elements, and the last two are lists with commas.
cases.json describes the arrays, whose bytes are in data.npy.
"""

import json
import math
import sys
import warnings
from pathlib import Path

import numpy as np

TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
    "half": "f2", "float": "f4", "double": "f8", "float2": "c8", "double2": "c16",
}  # fmt: skip
NAMES = {np.dtype(code): name for name, code in TYPES.items()}
FOLDER, RANDOM, COUNT, MOST = Path(sys.argv[1]), np.random.default_rng(int(sys.argv[2])), int(sys.argv[3]), int(sys.argv[4])
DATA = bytearray()


def pick(*choices):
    return choices[RANDOM.integers(len(choices))]


def shape_of(rank, most=MOST):
    """Favours the sizes at which kernels change their ways."""
    sizes = []
    for _ in range(rank):
        room = max(1, most // math.prod(max(1, size) for size in sizes))
        size = pick(1, 2, 3, 8, 31, 32, 33, 257, room, room, *(int(room ** RANDOM.random()) for _ in range(6)))
        sizes.append(0 if RANDOM.random() < 0.02 else min(size, room))
    return [int(size) for size in RANDOM.permutation(sizes)]


def values(shape, dtype, special=False):
    """Small whole numbers, whose sums are exact in any order."""
    dtype = np.dtype(dtype)
    a = RANDOM.integers(-4, 5, shape) if not special or pick(0, 1) else RANDOM.integers(-30000, 30000, shape)
    a = np.array(a + 1j * RANDOM.integers(-4, 5, shape) if dtype.kind == "c" else a).astype(dtype)
    if special and dtype.kind == "f" and a.size:
        for value in (np.nan, np.inf, -np.inf, -0.0):
            a.flat[RANDOM.integers(0, a.size, pick(0, 0, 1, 3))] = value
    return a


def stored(a):
    DATA.extend(bytes(-len(DATA) % 16))
    at = len(DATA)
    DATA.extend(a.tobytes())
    return {"type": NAMES[a.dtype], "shape": list(a.shape), "at": at}


def view(a):
    """Describes a as some view of a larger array."""
    a = np.asarray(a)
    order = list(RANDOM.permutation(a.ndim)) if pick(0, 0, 1) else list(range(a.ndim))
    turned, cuts, sizes, gaps = a.transpose(np.argsort(order).astype(int)), [], [], pick(0, 0, 1)
    for size in turned.shape:
        step, before, after = (pick(1, 1, 1, 2, -1), pick(0, 0, 1), pick(0, 0, 2)) if gaps else (1, 0, 0)
        cuts.append({"begin": before + (max(size - 1, 0) if step < 0 else 0), "count": size, "step": step})
        sizes.append(before + size * abs(step) + after)
    whole = values(sizes, a.dtype, special=True)
    whole[np.ix_(*(c["begin"] + c["step"] * np.arange(c["count"]) for c in cuts))] = turned
    return {**stored(whole), "cuts": cuts, "order": [int(axis) for axis in order]}


def signed(axis, rank):
    return int(axis) - pick(0, rank)


def reduction(name, dtype):
    x = values(shape_of(pick(1, 2, 2, 3, 4)), dtype, special=name not in ("sum", "reduce") or pick(0, 0, 1) and dtype.kind != "f")
    several = [signed(axis, x.ndim) for axis in RANDOM.permutation(x.ndim)[: RANDOM.integers(x.ndim + 1)]]
    axes = pick(None, several, *[[signed(RANDOM.integers(x.ndim), x.ndim)]] * 3)
    options = {"axis": axes, "keepdims": pick(False, True)}
    common = {"axis": None if axes is None else tuple(axes), "keepdims": options["keepdims"]}
    if name in ("min", "max"):
        return [x], options, lambda: getattr(x, name)(**common)
    if name == "sum":
        return [x], options, lambda: x.sum(**common, dtype="f4" if dtype == "f2" else None)
    if name in ("mean", "variance", "std"):
        if dtype.kind == "f" and dtype != "f2" and name != "mean":
            x += pick(0, 1e6)
        if dtype == "u8":
            x >>= 32  # NumPy's mean of the largest is too rough to judge by
        ddof = {} if name == "mean" else {"ddof": pick(0, 1)}
        wide, result = x.astype(np.result_type(x, "f8")), "f8" if dtype.kind in "iu" else np.result_type(dtype, "f4")
        result = result if name == "mean" else np.zeros(0, result).real.dtype
        options |= {**ddof, "relative": 1e-5, "absolute": 1e-2 if name == "mean" else 0}
        return [x], options, lambda: getattr(np, name[:3] if name == "variance" else name)(wide, **common, **ddof).astype(result)
    # The others depend on the order of the elements, which is row after row through the reduced axes.
    reduced = sorted(axis % x.ndim for axis in (range(x.ndim) if axes is None else axes))
    shape = x.sum(**common).shape
    rows = np.moveaxis(x, reduced, range(-len(reduced), 0)).reshape(math.prod(shape), math.prod(x.shape[axis] for axis in reduced))
    if name == "reduce":
        options["operation"] = "b != 0 ? b : a"
        return [x], options, lambda: rows[np.arange(len(rows)), -1 - (rows[:, ::-1] != 0).argmax(1)].reshape(shape)
    return [x], options, lambda: getattr(rows, name)(1).astype("i4").reshape(shape)


def scan(name, dtype):
    x = values(shape_of(pick(1, 2, 2, 3), 500 if dtype == "f2" else MOST), dtype)
    axis, exclusive = pick(None, *[signed(RANDOM.integers(x.ndim), x.ndim)] * 4), pick(False, True)
    sums = x.cumsum(axis, dtype=dtype.kind + "4" if dtype.kind in "iu" and dtype.itemsize < 4 else dtype).reshape(x.shape)
    return [x], {"axis": None if axis is None else [axis], "exclusive": exclusive}, lambda: sums - x if exclusive else sums


def sort(name, dtype):
    x = values(shape_of(pick(1, 2, 2, 3)), dtype, special=True)
    axis = signed(RANDOM.integers(x.ndim), x.ndim)
    return [x], {"axis": [axis]}, lambda: np.sort(x, axis, "stable") if name == "sort" else x.argsort(axis, "stable").astype("i4")


def indexing(name, dtype):
    x = values(shape_of(pick(1, 2, 3)), dtype)
    axis = pick(None, *[signed(RANDOM.integers(x.ndim), x.ndim)] * 2)
    n = x.size if axis is None else x.shape[axis]
    most = 400 if dtype == "f2" else MOST * max(1, n) // math.prod(max(1, size) for size in x.shape)
    indices = RANDOM.integers(-n, max(n, 1), shape_of(pick(0, 1, 1, 2), min(most, MOST))).astype("i4")
    if indices.size and RANDOM.random() < 0.1:
        indices.flat[RANDOM.integers(indices.size)] = pick(n, -n - 1, 2**31 - 1)
    options = {"axis": None if axis is None else [axis]}
    shape = indices.shape if axis is None else x.shape[: axis % x.ndim] + indices.shape + x.shape[axis % x.ndim + 1 :]
    if not math.prod(shape) and indices.size:
        return indexing(name, dtype)
    if name == "take":
        return [x, indices], options, lambda: x.take(indices, axis)
    given = values(pick(shape, shape, (), shape[1:]), dtype)

    def scatter():
        result = x.copy()
        target, where = (result.reshape(-1), indices) if axis is None else (result, (slice(None),) * (axis % x.ndim) + (indices,))
        if name == "put":
            target[where] = given
        else:
            np.add.at(target, where, np.broadcast_to(given, shape))  # left to broadcast, it reads past the values
        return result

    return [x, indices, given], options, scatter


def masking(name, dtype):
    x = values(shape_of(pick(1, 2, 3)), dtype, special=True)
    first = pick(0, 0, int(RANDOM.integers(x.ndim)))
    shape = x.shape[first : pick(x.ndim, int(RANDOM.integers(first, x.ndim)) + 1)]
    mask = values(shape, "f4" if dtype.kind == "c" else dtype, special=True)
    mask[RANDOM.random(shape) < pick(0, 0.5, 0.99, 1)] = 0
    if name == "nonzero":
        return [mask], {}, lambda: np.flatnonzero(mask).astype("i4")
    return [x, mask], {"axis": [first]}, lambda: x[(slice(None),) * first + (mask != 0,)]


def join(name, dtype):
    shape = shape_of(pick(1, 2, 3), MOST // 4)
    axis = signed(RANDOM.integers(len(shape)), len(shape))
    parts = [values(shape, dtype)]
    for _ in range(pick(0, 1, 3)):
        shape[axis] = pick(0, 1, shape[axis]) if name == "concat" else shape[axis]
        parts.append(values(shape, dtype))
    return parts, {"axis": [axis]}, lambda: (np.concatenate if name == "concat" else np.stack)(parts, axis)


def matmul(name, dtype):
    rows, depth, columns, *batch = shape_of(pick(3, 4, 5, 5, 6), MOST * 4)
    depth = min(depth, 100 if dtype == "f2" else 5000)
    left, right = ([pick(1, size, size) for size in batch[pick(0, 0, 1, 2) :]] for _ in range(2))
    left, right = left + [rows, depth], right + [depth, columns]
    a, b = (values(shape, dtype) for shape in pick((left, right), (left, right), (left, right), ([depth], right), (left, [depth])))
    return [a, b], {}, lambda: a @ b


def transpose(name, dtype):
    x = values(shape_of(2), dtype)
    return [x], {}, lambda: x.T


MAKERS = {
    reduction: "sum mean variance std min max argmin argmax reduce", scan: "scan", sort: "sort argsort", indexing: "take put scatterAdd",
    masking: "filter nonzero", join: "concat stack", matmul: "matmul", transpose: "transpose",
}  # fmt: skip
COMPLEX = ["sum", "mean", "variance", "std", "matmul", "scan", "take", "put", "scatterAdd", "filter", "concat", "stack", "transpose"]
IN_PLACE_OR_UNKNOWN_SHAPE = ["sort", "put", "scatterAdd", "filter", "nonzero"]


def case(maker, name, dtype):
    arrays, options, compute = maker(name, dtype)
    described = {"name": name, "arrays": [view(a) for a in arrays], "options": options}
    try:
        want = np.asarray(compute())
    except (ValueError, IndexError):
        return described
    if name not in IN_PLACE_OR_UNKNOWN_SHAPE and pick(0, 0, 1):
        described["out"] = view(values(want.shape, want.dtype))
    return {**described, "want": stored(want)}


warnings.simplefilter("ignore")
cases = [
    case(maker, name, np.dtype(TYPES[type_name]))
    for maker, names in MAKERS.items()
    for name in names.split()
    for type_name in sys.argv[5].split(",")
    if (sys.argv[6] == "all" or name in sys.argv[6].split(",")) and (name in COMPLEX or not type_name.endswith("2"))
    for _ in range(COUNT)
]
(FOLDER / "cases.json").write_text(json.dumps(cases))
np.save(FOLDER / "data.npy", np.frombuffer(DATA, "u1"))
