"""Compiles Triton's GEMMs for gfx950, and computes their results with NumPy and ml_dtypes.

For each case it writes NAME.co, NAME.in (D, A, B and their scales, PITCH bytes apart) and NAME.out
(D) to the folder that it is given, and adds NAME and its bytes of LDS to the file `cases`.
"""

# Triton reads annotations as part of a kernel, so these functions can have no others.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, allow-untyped-decorators

import itertools
import pathlib
import sys

import ml_dtypes
import numpy
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

PITCH, K = 1 << 17, 512
FORMATS = {
    "f16": ("fp16", numpy.float16),
    "bf16": ("bf16", ml_dtypes.bfloat16),
    "i8": ("i8", numpy.int8),
    "e4m3": ("fp8e4nv", ml_dtypes.float8_e4m3fn),
    "e5m2": ("fp8e5", ml_dtypes.float8_e5m2),
    "e2m1": ("u8", ml_dtypes.float4_e2m1fn),
}


@triton.jit
def load(at, start, DEPTH: tl.constexpr, K: tl.constexpr, K_FIRST: tl.constexpr):
    rows, k = tl.arange(0, 64)[:, None], start + tl.arange(0, DEPTH)[None, :]
    return tl.load(at + (rows * K + k if K_FIRST else k * 64 + rows))


@triton.jit
def gemm(d, a, b, a_scales, b_scales, A: tl.constexpr, B: tl.constexpr, SCALED: tl.constexpr, K_FIRST: tl.constexpr):
    PER_A: tl.constexpr = 2 if A == "e2m1" else 1
    PER_B: tl.constexpr = 2 if B == "e2m1" else 1
    sums = tl.zeros((64, 64), tl.int32 if A == "i8" else tl.float32)
    for step in range(4):
        x = load(a, step * (128 // PER_A), 128 // PER_A, 512 // PER_A, K_FIRST)
        y = tl.trans(load(b, step * (128 // PER_B), 128 // PER_B, 512 // PER_B, K_FIRST))
        if SCALED:
            x_scales, y_scales = load(a_scales, step * 4, 4, 16, True), load(b_scales, step * 4, 4, 16, True)
            sums = tl.dot_scaled(x, x_scales, A, y, y_scales, B, sums)
        else:
            sums = tl.dot(x, y, sums, out_dtype=sums.dtype)
    tl.store(d + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :], sums.to(tl.float32))


def operand(rng, name, scaled, k_first):
    """Returns the values, the stored bytes and the scales of 64 rows. Every sum is exact in f32."""
    steps = rng.choice([-6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6], (64, K))
    elements = (steps if name == "i8" else steps / 2).astype(FORMATS[name][1])
    scales = rng.integers(126, 129, (64, K // 32), numpy.uint8)
    values = elements.astype(float)
    if scaled:
        values *= scales.view(ml_dtypes.float8_e8m0fnu).astype(float).repeat(32, 1)
    if name == "e2m1":
        codes = elements.view(numpy.uint8)
        elements = codes[:, 0::2] | codes[:, 1::2] << 4
    return values, (elements if k_first else elements.T).tobytes(), scales.tobytes()


def write(folder, a, b, scaled, k_first, size):
    name = f"{a}-{b}-{'scaled' if scaled else 'plain'}-{'TN' if k_first else 'NT'}-{size}"
    types = ["fp32", FORMATS[a][0], FORMATS[b][0], "u8", "u8"]
    constants = {"A": a, "B": b, "SCALED": scaled, "K_FIRST": k_first}
    signature = dict(zip(gemm.arg_names, [f"*{x}" for x in types] + ["constexpr"] * 4))
    aligned = {(nth,): [["tt.divisibility", 16], ["tt.pointer_range", 32]] for nth in range(5)}
    source = triton.compiler.ASTSource(gemm, signature, constants, aligned)
    options = {"num_warps": 4, "num_stages": 2, "matrix_instr_nonkdim": size}
    kernel = triton.compile(source, GPUTarget("hip", "gfx950", 64), options)
    rng = numpy.random.default_rng(1)
    x, y = (operand(rng, kind, scaled, k_first) for kind in (a, b))
    (folder / f"{name}.co").write_bytes(kernel.asm["hsaco"])
    (folder / f"{name}.in").write_bytes(b"".join(part.ljust(PITCH, b"\xff") for part in [b"", x[1], y[1], x[2], y[2]]))
    (folder / f"{name}.out").write_bytes((x[0] @ y[0].T).astype(numpy.float32).tobytes())
    with open(folder / "cases", "a") as cases:
        print(name, kernel.metadata.shared, file=cases)


PLAIN = [(x, x, False) for x in ["f16", "bf16", "i8", "e4m3"]]
SCALED = [(*x, True) for x in [("e4m3", "e5m2"), ("e2m1", "e2m1"), ("e5m2", "e2m1"), ("e2m1", "e4m3")]]
for case, k_first, size in itertools.product(PLAIN + SCALED, [True, False], [16, 32]):
    write(pathlib.Path(sys.argv[1]), *case, k_first, size)
