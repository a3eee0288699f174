"""Rewrites a GPU's optimised IR so that gpu_on_host.cpp can run its entry points.

Usage: gpu_ir_for_host.py < gpu.ll > host.ll
"""

import re
import sys

text = sys.stdin.read()
text = text[text.index("source_filename") :]
text = re.sub(r"@llvm\.nvvm\.([\w.]+)", lambda match: "@" + match[1].replace(".", "_"), text)
for pattern, replacement in [
    (r"^(target |attributes #|source_filename).*$", ""),
    (r" #\d+", ""),
    (r"\bptx_kernel ", ""),
    (r"byval\(\[\d+ x i8\]\) ", ""),
    (r" immarg", ""),
    (r'asm sideeffect "\{ \.reg \.pred unsure[^"]*", "[^"]*"', "@load_skip_flag"),
    (r'^.*asm sideeffect "\{ \.reg \.pred skip.*$', ""),
    (r'asm sideeffect "atom\.relaxed\.gpu\.global\.add\.u32[^"]*", "[^"]*"', "@atomic_add"),
    (r'asm sideeffect "atom\.relaxed\.sys\.exch\.b32[^"]*", "[^"]*"', "@atomic_swap"),
    (r"@exit\b", "@end_thread"),
]:
    text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
print(text)
print("declare i32 @load_skip_flag(ptr addrspace(1), i32)")
print("declare i32 @atomic_add(ptr addrspace(1), i32)")
print("declare i32 @atomic_swap(ptr, i32)")

rows = []
for index, name in enumerate(
    re.findall(r'^define void @"?(_Z\d+random[\w$]+)', text, re.MULTILINE)
):
    print(f'@name{index} = constant [{len(name) + 1} x i8] c"{name}\\00"')
    rows += [f"ptr @name{index}", f'ptr @"{name}"']
print(f"@entries = constant [{len(rows) + 1} x ptr] [{', '.join([*rows, 'ptr null'])}]")
