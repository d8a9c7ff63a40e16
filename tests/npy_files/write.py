#!/usr/bin/env python3
"""Writes the files in this folder with NumPy, for tests/npy.cpp. Each holds 0, 1, 2, ... in C order."""
from pathlib import Path

import numpy as np


def write(name, array, version=None):
    with open(Path(__file__).parent / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)


def counting(dtype, *shape):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    return (values * (1 - 0.5j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def particles(order, align):
    place = np.dtype([("x", order + "f4"), ("y", order + "f4")])
    fields = [("kind", "i1"), ("mass", order + "f8"), ("place", place), ("cell", order + "i2", (3,))]
    rows = [(i, i + 0.5, (i + 1, i + 2), (i, -i, 300 * i)) for i in range(3)]
    array = np.zeros(3, np.dtype(fields, align=align))
    array[:] = rows
    return array


for code in "b1 i1 u1 i2 u2 i4 u4 i8 u8 f4 f8 c8 c16".split():
    write(code, counting("<" + code, 2, 3))
for code in "i2 u4 f8 c8".split():
    write("big_endian_" + code, counting(">" + code, 2, 3))
for major in 2, 3:
    write(f"version_{major}", counting("<f4", 2, 3), (major, 0))
write("fortran", np.asfortranarray(counting("<f4", 2, 3)))
write("fortran_big_endian_4d", np.asfortranarray(counting(">i2", 2, 3, 4, 5)))
write("empty", counting("<f4", 0, 5))
write("line", counting("<f4", 5))
write("scalar", np.array(1, "<f4"))
write("half", counting("<f2", 2, 3))
write("text", np.array(["a", "b"]))
write("struct_aligned", particles("<", True))
write("struct_packed_big_endian", particles(">", False))
