"""The adapter, for `model-explorer --extensions=xdsl_anf.driver.viewer FILE`.

Model Explorer imports the module `main` of the package that it is given.
"""

from model_explorer import Adapter, AdapterMetadata, ModelExplorerGraphs

from ...reports import view
from ..files import load
from ..pipeline import ensure_anf


class AnfAdapter(Adapter):
    metadata = AdapterMetadata(
        id="xdsl_anf",
        name="MindSpore (xdsl-anf)",
        description="MindSpore's dumps and models, with layers and source lines",
        fileExts=["dat", "ir", "mindir", "mlir"],
    )

    def convert(
        self, model_path: str, settings: dict[str, object]
    ) -> ModelExplorerGraphs:
        module = load(model_path)
        ensure_anf(module)
        return {"graphs": view(module).graphs}
