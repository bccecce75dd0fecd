"""Which layer of the user's network a node belongs to, as its scope records it.

The scope `Default/layer3-SequentialCell/1-BasicBlock/conv2-Conv2d` is the layer
`layer3.1.conv2`: each cell is `attribute-Class`, and the attributes make the name. That
is how the user's parameters spell it, so the cells that wrap a network for training or
for mixed precision are left out.
"""

from .network import Layers
from .scopes import Phase, is_within, phase_of

__all__ = ["Layers", "Phase", "is_within", "phase_of"]
