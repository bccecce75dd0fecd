"""Makes the `.dat` dumps. Needs MindSpore 1.0, and so Python 3.7."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cells import programs
from mindspore import Tensor, context
from storing import store_files

STAGES = {"early.dat": "4_abstract_specialize.dat", "final.dat": "9_validate.dat"}

if __name__ == "__main__":
    context.set_context(mode=context.GRAPH_MODE, device_target="CPU")
    for name, (cell, inputs) in programs().items():
        with TemporaryDirectory() as folder:
            context.set_context(save_graphs=True, save_graphs_path=folder)
            # Its CPU backend lacks kernels such as Less, but the dumps come first.
            with suppress(RuntimeError):
                cell(*map(Tensor, inputs))
            dumps = {k: Path(folder, v).read_text("utf-8") for k, v in STAGES.items()}
        store_files(name, dumps)
