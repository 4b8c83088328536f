"""Tensors are shared with the simulator, never copied or owned."""

import torch

from isaacgym import gymapi


def wrap_tensor(gym_tensor):
    return torch.from_numpy(gym_tensor._array())


def unwrap_tensor(torch_tensor):
    if not torch_tensor.is_contiguous():
        raise Exception("Input tensor must be contiguous")
    # A view keeps its base alive, so the base tells whether the memory is still there.
    owner = torch_tensor if torch_tensor._base is None else torch_tensor._base
    return gymapi.Tensor(owner, _memory)


def _memory(tensor):
    with torch._C.DisableTorchFunction():  # The simulator reads it in place, even on an emulated GPU.
        return tensor.detach().numpy().reshape(-1)
