import contextlib
import os
import zipfile

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from go2_policy import Go2Error
from go2_tools.importers.torch_file import read_saved, unpack


def test_saved_tensors_read_as_torch_reads_them_and_nothing_runs(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    table = torch.arange(24.0).reshape(4, 6)
    tensors = {"view": table[1:, ::2].T, "double": table.double(), "half": table.half()}
    tensors.update(count=torch.tensor(7), parameter=torch.nn.Parameter(table), empty=table[:0])
    net = torch.nn.Linear(2, 3).state_dict()
    torch.save({**tensors, "net": net, "infos": MakesFolder()}, tmp_path / "model.pt")
    read = read_saved(tmp_path / "model.pt")
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(read[name], tensor.detach().numpy(), strict=True)
    np.testing.assert_array_equal(read["net"]["weight"], net["weight"])
    assert not (tmp_path / "ran").exists()


@given(st.integers(0, 10_000), st.integers(0, 255))
def test_a_damaged_record_is_never_a_crash(tmp_path_factory, place, byte):
    file = tmp_path_factory.getbasetemp() / "damaged.pt"
    torch.save({"a": torch.ones(3, 2), "b": [torch.ones(5)[2:]]}, file)
    files = unpack(file)
    record = bytearray(files["data.pkl"])
    record[place % len(record)] = byte
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {**files, "data.pkl": record}.items():
            archive.writestr(f"damaged/{name}", bytes(data))
    with contextlib.suppress(Go2Error):
        read_saved(file)
