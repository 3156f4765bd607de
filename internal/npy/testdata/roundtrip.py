"""Writes arrays with NumPy ("write DIR"), then checks the copies that Kiln made of them ("check DIR")."""

import sys
from pathlib import Path

import numpy as np

RECORD = [("id", ">u2"), ("at", "<f4", (3,)), ("inner", [("mass", "<f8"), ("größe", "i1", (2, 2))])]


def records(aligned: bool) -> np.ndarray:
    array = np.zeros((3, 2), np.dtype(RECORD, align=aligned))
    array["id"] = np.arange(6).reshape(3, 2)
    array["at"] = np.arange(18).reshape(3, 2, 3) / 4
    array["inner"]["mass"] = -1.5
    array["inner"]["größe"] = np.arange(24).reshape(3, 2, 2, 2)
    return array


def cases() -> dict[str, np.ndarray]:
    """A name that ends in @TYPE is loaded as that type."""
    values = np.random.default_rng(1).random(3_000_000) * 100
    arrays = {
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 3), np.float32),
        "bool": values[:9] > 50,
        "extremes": np.array([2**64 - 1, 0], np.uint64),
        "special": np.array([np.nan, np.inf, -0.0], ">f4"),
        "names": np.ones(2, [(name, "<i2") for name in ("θ", "𝛼", "é\xa0", "a\tb\n", "it's", "'\"", "\\u03b8")]),
        "packed": records(False),
        "aligned": records(True),
        "records-fortran": np.asfortranarray(records(True)),
        "large": values.astype(np.float32),
        "large-swapped": values.astype(">f8"),
        "fortran-tall": np.asfortranarray(values.reshape(-1, 3)),
        "fortran-wide": np.asfortranarray(values.reshape(2, -1).astype(">f4")),
        "fortran-4d": np.asfortranarray(values.reshape(30, 10, 125, 80).astype(np.int16)),
        "narrowed@float": values.astype(">f8"),
        "points@float3": np.asfortranarray(values.reshape(1000, 1000, 3).astype(np.float32)),
        "special@float": np.array([np.nan, 1, -np.inf, 2]),
        "pairs@float2": values[:12].reshape(6, 2).astype(">f8"),
        "whole@uchar4": np.arange(8).reshape(2, 4),
    }
    for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split():
        arrays[f"little-{code}"] = values[:24].reshape(2, 3, 4).astype("<" + code)
        arrays[f"big-{code}"] = (values[:6] * (1 + 2j if code[0] == "c" else 1)).astype(">" + code)
    return arrays


def expected(name: str, array: np.ndarray) -> np.ndarray:
    if "@" in name:
        return array.astype(np.uint8 if "@uchar" in name else np.float32)
    if "inner" in (array.dtype.names or ()):
        return array.astype(np.dtype(RECORD).newbyteorder("="))
    return array.astype(array.dtype.newbyteorder("="))


def check(name: str, got: np.ndarray, want: np.ndarray) -> None:
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (name, got.dtype, got.shape)
    assert got.tobytes() == want.tobytes(), name


def main(step: str, folder: Path) -> None:
    arrays = cases()
    archived = {name: arrays[name] for name in ("scalar", "empty", "aligned", "fortran-4d", "big-i4")}
    if step == "write":
        for index, (name, array) in enumerate(arrays.items()):
            with open(folder / f"{name}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version=(3 if name == "names" else 1 + index % 3, 0))
        np.savez(folder / "stored.npz", **archived)
        np.savez_compressed(folder / "compressed.npz", **archived)
        return
    for name, array in arrays.items():
        check(name, np.load(folder / f"{name}.npy.copy"), expected(name, array))
    for archive in ("stored", "compressed"):
        copy = np.load(folder / f"{archive}.npz.copy")
        assert copy.files == list(archived), copy.files
        for name, array in archived.items():
            check(name, copy[name], expected(name, array))


main(sys.argv[1], Path(sys.argv[2]))
