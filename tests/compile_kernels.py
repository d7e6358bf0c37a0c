"""Compiles the slot kernels for Hopper at Qwen3-4B's shapes, and prints each one's target. It needs no GPU."""

import re
import runpy
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

# By path, since importing the package would import torch and transformers.
KERNELS = runpy.run_path(str(Path(__file__).parents[1] / "cotloop/models/local/decoding/slot_kernels.py"))
CONSTANTS = {"KV_HEAD_COUNT": 8, "HEAD_BLOCK": 8, "GROUP_SIZE": 4, "HEAD_DIM": 128, "DIM_BLOCK": 128, "KEY_BLOCK": 64}
TYPES = dict.fromkeys(("queries", "keys", "values", "outputs", "sinks"), "*bf16") | {
    "log_sums": "*fp32",
    "scale": "fp32",
}


def compile_kernel(kernel, **constants):
    constants = {name: value for name, value in (CONSTANTS | constants).items() if name in kernel.arg_names}
    signature = {name: TYPES.get(name, "i32" if name.endswith("stride") else "*i64") for name in kernel.arg_names}
    signature |= dict.fromkeys(constants, "constexpr")
    aligned = [index for index, kind in enumerate(signature.values()) if kind not in ("fp32", "constexpr")]
    source = ASTSource(kernel, signature, constants, {(index,): [["tt.divisibility", 16]] for index in aligned})
    return triton.compile(source, target=GPUTarget("cuda", 90, 32))


if __name__ == "__main__":
    attention = KERNELS["attention_kernel"]
    for compiled in (
        compile_kernel(KERNELS["write_cache_kernel"]),
        compile_kernel(attention, IS_SHARED_PASS=True, ROW_BLOCK=64, WINDOW=128, SOFTCAP=50.0),
        compile_kernel(attention, IS_SHARED_PASS=False, ROW_BLOCK=16, WINDOW=0, SOFTCAP=0.0),
    ):
        assert compiled.asm["cubin"]
        print(re.search(r"\.target (\w+)", compiled.asm["ptx"])[1])
