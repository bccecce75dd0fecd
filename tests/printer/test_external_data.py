"""A model and its file of weights stay together."""

import shutil

import numpy as np
import pytest

from support.models import WEIGHT, message_in, saved, scale_model
from xdsl_anf.dialect import entry_of
from xdsl_anf.driver import load, save
from xdsl_anf.reader import ReadError


def write_scale(path, weight):
    model = scale_model()
    model.graph.parameter[0].raw_data = np.float32(weight).tobytes()
    save(load(saved(model, path.parent, "source.mindir")), path, external_data=True)
    return path


def weight_in(path):
    return entry_of(load(path)).weights[0].to_numpy().tolist()


def as_first_released(path):
    """Takes the fingerprint out of both files."""
    model = message_in(path)
    model.graph.parameter[0].external_data.ClearField("fingerprint")
    saved(model, path.parent, path.name)
    data = path.with_name(f"{path.name}.data")
    data.write_bytes(b"\1" + bytes(63) + data.read_bytes()[64:])
    return data


def test_a_renamed_model_keeps_its_weights(tmp_path):
    first = write_scale(tmp_path / "a.mindir", [1, 2]).rename(tmp_path / "b.mindir")
    for weight in ([3, 4], [5, 6]):
        assert weight_in(write_scale(tmp_path / "a.mindir", weight)) == weight
        assert weight_in(first) == [1, 2]
    names = {path.name for path in tmp_path.glob("*.data")}
    assert names == {"a.mindir.data", "a.mindir.2.data"}


@pytest.mark.parametrize("has_fingerprint", [True, False])
def test_replaced_data_is_refused(tmp_path, has_fingerprint):
    path = write_scale(tmp_path / "a.mindir", [1, 2])
    if not has_fingerprint:
        as_first_released(path)
    copy = shutil.copy(path, tmp_path / "copy.mindir")
    write_scale(path, [3, 4])
    with pytest.raises(
        ReadError, match=r"a\.mindir\.data holds the weights of another"
    ):
        load(copy)


def test_data_without_a_fingerprint_opens_if_its_size_fits(tmp_path):
    data = as_first_released(path := write_scale(tmp_path / "a.mindir", WEIGHT))
    assert weight_in(path) == WEIGHT.tolist()
    data.write_bytes(data.read_bytes() + bytes(64))
    with pytest.raises(ReadError, match="another model"):
        load(path)


def test_weights_are_mapped_and_outlive_their_file(tmp_path):
    module = load(path := write_scale(tmp_path / "a.mindir", [1, 2]))
    weight = entry_of(module).weights[0]
    assert isinstance(weight.data, memoryview)
    assert {weight} == {type(weight).from_numpy(np.float32([1, 2]))}
    write_scale(path, [3, 4])
    assert weight.to_numpy().tolist() == [1, 2]
    for output in (path, tmp_path / "a.mlir"):
        save(module, output)
        assert weight_in(output) == [1, 2]
