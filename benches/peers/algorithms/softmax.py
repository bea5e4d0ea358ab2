"""Compiles a row softmax with Triton: softmax.py sm_90 WIDTH OUTPUT_STEM WARPS..

For each number of warps it writes STEM-WARPS.cubin, and STEM-WARPS.shared with the bytes of shared memory
that a launch needs.
"""

import pathlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def softmax(x, y, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    row = tl.load(x + at)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + at, weights / tl.sum(weights, axis=0))


architecture, width, stem, *warp_counts = sys.argv[1:]
# Triton's launcher would find this alignment for itself.
aligned = {(index,): [["tt.divisibility", 16]] for index in range(2)}
source = ASTSource(softmax, {"x": "*fp32", "y": "*fp32", "WIDTH": "constexpr"}, {"WIDTH": int(width)}, aligned)
target = GPUTarget("cuda", int(architecture.removeprefix("sm_")), 32)
for warps in warp_counts:
    kernel = triton.compile(source, target=target, options={"num_warps": int(warps)})
    pathlib.Path(f"{stem}-{warps}.cubin").write_bytes(kernel.asm["cubin"])
    pathlib.Path(f"{stem}-{warps}.shared").write_text(str(kernel.metadata.shared))
