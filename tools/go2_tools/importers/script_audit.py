"""Reads the code in a TorchScript file, before any of it runs, for what could touch more than tensors.

An operator can reach a file only through a name. So of those that take text, only a listed few are allowed.
"""

from __future__ import annotations

import ast
import functools
from typing import Iterator

import torch

_NAMESPACES = ("aten", "prim")
# Their text is a mode, a message, a key or a device.
_HARMLESS = """
    Delete Float Int ModuleContainerIndex RaiseException __contains__ __getitem__ __interpolate __upsample
    _convolution_mode _set_item add any center clear conv1d conv2d conv3d copy count device dict div div_
    divide einsum eq format ge gelu get gt index items join keys le len linalg_norm list lower lt meshgrid ne
    pad percentFormat pop remove scatter scatter_ slice sort sorted split update upper values warn
""".split()  # noqa: SIM905


@functools.lru_cache(maxsize=None)
def _refused() -> frozenset[str]:
    names = {"classes"}  # Objects written in C++.
    for schema in torch._C._jit_get_all_schemas():
        namespace, name = schema.name.split("::")
        takes_text = any("str" in str(argument.type) for argument in schema.arguments)
        if namespace in _NAMESPACES and (takes_text or name.startswith("_unsafe")):
            names.add(name)
    return frozenset(names) - set(_HARMLESS)


def _suspects(tree: ast.AST) -> Iterator[str]:
    # An operator may be called as a function, as a tensor's method, or through getattr.
    core = {
        id(node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in _NAMESPACES
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in _refused():
            yield node.attr
        elif isinstance(node, ast.Constant) and node.value in _refused():
            yield str(node.value)
        elif "ops" in (getattr(node, key, None) for key in ("id", "attr", "value")) and id(node) not in core:
            yield "an operator from outside torch's core"


def beyond_tensors(files: dict[str, bytes]) -> str:
    """The first thing in the archive's code that is not plain computing, or ""."""
    for name, data in files.items():
        if name.startswith("code/") and not name.endswith(".debug_pkl"):
            try:
                suspect = next(_suspects(ast.parse(data)), "")
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                return "code that cannot be read"
            if suspect:
                return suspect
    return ""
