"""Makes the `.ir` dumps and the models, and runs them. Needs MindSpore 2.10."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import mindspore as ms
from cells import programs
from storing import store_arrays, store_files

STAGES = {"early.ir": "type_inference", "final.ir": "validate"}


def weights_of(cell):
    return {weight.name: weight.asnumpy().copy() for weight in cell.get_parameters()}


def make(name, cell, inputs):
    tensors, before = [ms.Tensor(array) for array in inputs], weights_of(cell)
    ms.export(cell, *tensors, file_name="model", file_format="MINDIR")
    files = {"model.mindir": Path("model.mindir").read_bytes()}

    ms.set_context(save_graphs=True, save_graphs_path=str(Path("dumps").resolve()))
    results = cell(*tensors)
    ms.set_context(save_graphs=False)
    for file, stage in STAGES.items():
        [dump] = Path("dumps").glob(f"[0-9][0-9]_{stage}_*.ir")
        files[file] = dump.read_text(encoding="utf-8")
    store_files(name, files)

    results = results if isinstance(results, tuple) else [results]
    changed = {k: x for k, x in weights_of(cell).items() if (x != before[k]).any()}
    store_arrays(name, inputs, [x.asnumpy() for x in results], before, changed)


if __name__ == "__main__":
    ms.set_context(mode=ms.GRAPH_MODE)
    for name, program in programs().items():
        with TemporaryDirectory() as folder, chdir(folder):
            make(name, *program)
