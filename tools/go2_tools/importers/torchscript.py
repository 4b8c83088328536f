"""A TorchScript file from elsewhere. State that it keeps in attributes becomes the bundle's memory."""

from __future__ import annotations

import contextlib
import functools
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any, Iterator

import numpy as np
import torch

from go2_policy.errors import Go2Error
from go2_tools.importers.checkpoint import open_actor
from go2_tools.importers.script_audit import beyond_tensors
from go2_tools.importers.source import Import
from go2_tools.importers.torch_file import is_script, unpack
from go2_tools.torch_onnx import to_onnx


def open_script(path: Path, trust: bool = False, activation: str | None = None) -> Any:
    """Loading runs code too. So the code is read first, and torch is given only what has been read."""
    files, archive = unpack(path), io.BytesIO()
    if not is_script(files):
        return open_actor(path, files, activation)
    if not trust and (suspect := beyond_tensors(files)):
        raise Go2Error(
            f"{path} holds code that may touch more than tensors ({suspect}): "
            "import an ONNX export, or add --trust to run it"
        )
    with zipfile.ZipFile(archive, "w") as copy:
        for name, data in files.items():
            copy.writestr(f"policy/{name}", data)
    try:
        return torch.jit.load(io.BytesIO(archive.getvalue()), map_location="cpu").eval()
    except RuntimeError as error:
        raise Go2Error(f"{path} does not load: {str(error).strip().splitlines()[0]}") from None


def _tensors(module: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """Parameters, buffers and the plain attributes that `state_dict` leaves out, by dotted name."""
    for prefix, child in module.named_modules():
        declared = child._c.dump_to_str(code=False, attrs=True, params=False).split("submodules {")[0]
        for name in dict.fromkeys(re.findall(r"^\s+(\w+) = ", declared, re.MULTILINE)):
            value = getattr(child, name, None)
            if isinstance(value, torch.Tensor):
                yield f"{prefix}.{name}".lstrip("."), value


class _Script(torch.jit.ScriptModule):
    """Modules and constants under one `forward`, given as TorchScript source."""

    def __init__(self, lines: list[str], **members: Any) -> None:
        super().__init__()
        for name, member in members.items():
            (self.register_buffer if isinstance(member, torch.Tensor) else self.add_module)(name, member)
        self.define("\n    ".join(lines) + "\n")
        self.eval()


class TorchScriptPolicy:
    def __init__(self, source: Import, input_size: int, trust: bool) -> None:
        assert source.network is not None
        self._path, path, adaptation = source.network, source.network, source.adaptation
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That TorchScript is deprecated is no news to its importer.
            self._net = open_script(path, trust, source.activation)
            if adaptation:
                forward = ["def forward(self, x):", "return self.body(torch.cat([x, self.adapt(x)], -1))"]
                self._net = _Script(forward, body=self._net, adapt=open_script(adaptation, trust))
        self._initial = {name: value.detach().clone() for name, value in _tensors(self._net)}
        # The file does not declare its input. Failing the size expected, some layer's width may be it.
        widths = [value.shape[-1] for value in self._initial.values() if value.ndim > 1]
        sizes = (size for size in dict.fromkeys([input_size, *widths]) if self._accepts(size))
        self.input_size = next(sizes, 0)
        if not self.input_size:
            raise Go2Error(f"{path} does not run on one row of {input_size} values: {self._failure}")
        self._start_as_an_episode()

    def _play(self, seed: int) -> None:
        for row in np.random.default_rng(seed).normal(size=(3, 1, self.input_size)):
            self(row.astype(np.float32))

    def _start_as_an_episode(self) -> None:
        """A file may have been saved after some play. Its state starts as a method of its own resets it.

        Without such a method it starts at zero, unless it is still filled with one value.
        """
        self.reset()
        self._play(0)
        saved = {name: self._initial[name] for name in self._changed()}
        first = {name: x if len(x.unique()) == 1 else torch.zeros_like(x) for name, x in saved.items()}
        for method in map(self._net._c._get_method, self._net._c._method_names() if saved else ()):
            after = []
            for seed in (1, 2) if len(method.schema.arguments) == 1 else ():
                self.reset()
                self._play(seed)
                with torch.no_grad(), contextlib.suppress(RuntimeError, torch.jit.Error):
                    method()
                after.append({name: self._value(name).detach().clone() for name in saved})
            if after:
                first.update({name: x for name, x in after[0].items() if torch.equal(x, after[1][name])})
        self._initial.update(first)
        self.reset()

    def _value(self, name: str) -> Any:
        return functools.reduce(getattr, name.split("."), self._net)

    def _accepts(self, size: int) -> bool:
        self.reset()
        try:
            self(np.ones((1, size), np.float32))
        except (RuntimeError, torch.jit.Error) as error:
            self._failure: str = getattr(self, "_failure", str(error).strip().splitlines()[-1])
            return False
        return True

    def reset(self) -> None:
        for name in self._changed():
            *parents, last = name.split(".")
            setattr(functools.reduce(getattr, parents, self._net), last, self._initial[name].clone())

    def _changed(self) -> list[str]:
        return [name for name, value in self._initial.items() if not torch.equal(self._value(name), value)]

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        with torch.no_grad(), torch.jit.optimized_execution(False):
            result = self._net(torch.tensor(observation))
        self._returns_several = isinstance(result, (tuple, list))
        action = result[0] if self._returns_several else result
        if not isinstance(action, torch.Tensor):
            raise Go2Error(f"{self._path} returns a {type(action).__name__}, where the actions should be")
        return action.numpy().reshape(1, -1).copy()

    def convert(self) -> bytes:
        self._play(0)
        state = {name: self._initial[name] for name in self._changed()}
        self.reset()
        # A bundle's memory starts at zero, so it holds each state's distance from its first value.
        lines = [f"def forward({', '.join(['self', 'x', *(f'm{i}' for i in range(len(state)))])}):"]
        results = ["y.reshape(-1, 12)"]
        for i, name in enumerate(state):
            target = "".join(f"[{x}]" if x.isdigit() else f".{x}" for x in name.split("."))
            lines.append(f"self.net{target} = m{i}.reshape({list(state[name].shape)}) + self.first{i}")
            results.append(f"(self.net{target} - self.first{i}).reshape(1, -1)")
        lines += [f"y = self.net(x){'[0]' * self._returns_several}", f"return {', '.join(results)}"]
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                script = _Script(
                    lines, net=self._net, **{f"first{i}": x for i, x in enumerate(state.values())}
                )
            return to_onnx(script, self.input_size, [value.numel() for value in state.values()])
        except RuntimeError as error:
            problem = str(error).strip().splitlines()[0]
            raise Go2Error(f"{self._path} cannot be converted to ONNX: {problem}") from None
