"""A GPU's rules without a GPU: tensors stay on the CPU, but some of them count as being on cuda:0.

It refuses what CUDA refuses, and notes each call at which the host would wait for the GPU's queue.
"""

import contextlib
import re
import traceback

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

GPU = torch.device("cuda", 0)
# These bring a value to the host, or make a result whose size depends on the values.
_WAITING = {
    "item", "tolist", "__bool__", "__int__", "__float__", "__index__", "__format__", "__repr__",
    "__contains__", "equal", "allclose", "nonzero", "argwhere", "masked_select", "unique", "bincount",
    "unique_consecutive", "repeat_interleave", "multinomial", "linalg_eigh", "linalg_solve", "linalg_inv",
}  # fmt: skip
_UNCHECKED = {"_has_compatible_shallow_copy_type", "__set__", "_parse_to", "device", "view_as", "expand_as"}
_FROM_DATA = {"tensor", "as_tensor", "asarray", "new_tensor"}


def on_gpu(tensor):
    with torch._C.DisableTorchFunction():
        return hasattr(tensor.untyped_storage(), "on_gpu")


def put_on_gpu(value):
    """Relabel each tensor in `value`, with all that shares its memory."""
    with torch._C.DisableTorchFunction():
        for tensor in _tensors(value):
            tensor.untyped_storage().on_gpu = True
    return value


def _tensors(value):
    if isinstance(value, (tuple, list)):
        return [tensor for each in value for tensor in _tensors(each)]
    return [value] if isinstance(value, torch.Tensor) else []


def _is_gpu(device):
    return torch.device(device).type == "cuda"


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.on_gpu = _is_gpu(device)


class CudaRules(TorchFunctionMode):
    """`waits` names each wait so far, with the line that caused it."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def _wait(self, name):
        frames = (frame for frame, _ in traceback.walk_stack(None))
        frame = next(f for f in frames if not any(s in f.f_code.co_filename for s in ("/torch/", __file__)))
        self.waits.append(f"{name} at {frame.f_code.co_filename.rsplit('/', 1)[-1]}:{frame.f_lineno}")

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name == "__get__":
            name = function.__self__.__name__
            if name in ("device", "is_cuda", "is_cpu") and on_gpu(args[0]):
                return {"device": GPU, "is_cuda": True, "is_cpu": False}[name]
            return function(*args)
        if name in _UNCHECKED:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda"):
            return self._move(name, *args, **kwargs)
        if name in _FROM_DATA:
            return self._from_data(function, name, args, kwargs)
        tensors = _tensors((*args, *kwargs.values()))
        gpu = any(map(on_gpu, tensors))
        if name in ("__getitem__", "__setitem__"):
            gpu = self._index(*args)
        elif name == "copy_":
            if on_gpu(args[0]) != on_gpu(args[1]):
                self._wait(name)
            return function(*args, **kwargs)
        elif gpu:
            self._operate(name, args, tensors)
        if kwargs.get("device") is not None:
            gpu, kwargs["device"] = _is_gpu(kwargs["device"]), "cpu"
        if kwargs.get("generator") and getattr(kwargs["generator"], "on_gpu", False) != gpu:
            raise RuntimeError(f"{name}: the generator is on another device")
        result = function(*args, **kwargs)
        return put_on_gpu(result) if gpu else result

    def _operate(self, name, args, tensors):
        if name in ("numpy", "__array__") or any(isinstance(arg, np.ndarray) for arg in args):
            raise TypeError(f"{name}: can't convert a cuda:0 tensor to numpy")
        in_place = re.fullmatch(r".*[^_]_|__i(add|sub|mul|truediv|and|or)__", name)
        # A lone number on the CPU may take part, but cannot take the result.
        if any(not on_gpu(t) and (t.ndim or (in_place and t is args[0])) for t in tensors):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")
        masked = name.startswith("index_put") and any(index.dtype == torch.bool for index in args[1])
        if name in _WAITING or masked or (name == "where" and len(args) == 1):
            self._wait(name)

    def _index(self, tensor, index, *value):
        parts = index if isinstance(index, tuple) else (index,)
        arrays = [part for part in parts if isinstance(part, (torch.Tensor, list, tuple, np.ndarray))]
        resident = [part for part in arrays if torch.is_tensor(part) and on_gpu(part)]
        source = value[0] if value and torch.is_tensor(value[0]) else None
        if not on_gpu(tensor):
            if resident or (arrays and source is not None and on_gpu(source)):
                raise RuntimeError("indices should be on the CPU, or on the device of the indexed tensor")
            if source is not None and on_gpu(source):
                self._wait("download")
            return False
        if arrays and source is not None and source.ndim and not on_gpu(source):
            raise RuntimeError("index_put: expected all tensors to be on the same device")
        masks = [part for part in resident if part.dtype == torch.bool or not part.ndim]
        if value and source is None and len(arrays) == len(masks) == 1:
            return True  # torch makes this a masked_fill_.
        for _ in range(len(arrays) - len(resident) + len(masks)):
            self._wait("index")
        if value and (not on_gpu(source) if source is not None else arrays):
            self._wait("upload")
        return True

    def _move(self, name, tensor, *args, **kwargs):
        device, dtype = {"cpu": "cpu", "cuda": GPU}.get(name, kwargs.get("device")), kwargs.get("dtype")
        for arg in args:
            if torch.is_tensor(arg):
                device, dtype = GPU if on_gpu(arg) else "cpu", arg.dtype
            elif isinstance(arg, torch.dtype):
                dtype = arg
            elif isinstance(arg, (str, torch.device)):
                device = arg
        gpu = on_gpu(tensor) if device is None else _is_gpu(device)
        crosses = gpu != on_gpu(tensor)
        if crosses and not (gpu and kwargs.get("non_blocking")):
            self._wait(name)
        result = tensor.to(dtype or tensor.dtype, copy=crosses or kwargs.get("copy", False))
        return put_on_gpu(result) if gpu else result

    def _from_data(self, function, name, args, kwargs):
        data = args[name == "new_tensor"]
        resident = torch.is_tensor(data) and on_gpu(data)
        device = kwargs.pop("device", None)
        gpu = _is_gpu(device) if device is not None else on_gpu(args[0]) if name == "new_tensor" else resident
        result = function(*args, **kwargs)
        if gpu != resident:
            self._wait(name)
            result = result.clone()
        return put_on_gpu(result) if gpu else result


@contextlib.contextmanager
def emulated_gpu():
    """Yields the `CudaRules` in force."""
    load, chosen = torch.load, []

    def load_onto(file, map_location=None, **options):
        loaded = load(file, map_location="cpu", **options)
        if map_location and _is_gpu(map_location):
            return tree_map(lambda leaf: leaf.to(GPU) if torch.is_tensor(leaf) else leaf, loaded)
        return loaded

    cuda = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "set_device": lambda device: chosen.append(device.index),
        "current_device": lambda: chosen[-1] if chosen else 0,
        "get_device_name": lambda device=None: "an emulated GPU",
        "is_current_stream_capturing": lambda: False,
    }
    with pytest.MonkeyPatch.context() as patch, CudaRules() as rules:
        for name, function in cuda.items():
            patch.setattr(torch.cuda, name, function)
        patch.setattr(torch, "Generator", Generator)
        patch.setattr(torch, "load", load_onto)
        yield rules
