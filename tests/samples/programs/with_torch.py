"""Makes the samples in linalg and TOSA."""

import torch
from storing import floats, store_arrays, store_files
from torch import nn
from torch_mlir import fx


def network():
    norm = nn.BatchNorm2d(4)
    nn.init.uniform_(norm.running_mean)
    nn.init.uniform_(norm.running_var, 0.5, 2)
    features = nn.Conv2d(2, 4, 3, padding=1), norm, nn.ReLU(), nn.MaxPool2d(2)
    return nn.Sequential(*features, nn.Flatten(), nn.Linear(16, 3))


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.projection = nn.LayerNorm(4), nn.Linear(4, 12)

    def forward(self, x):
        query, key, value = self.projection(self.norm(x)).chunk(3, -1)
        weights = (query @ key.transpose(1, 2) / 2).softmax(-1)
        return x + nn.functional.silu(weights @ value)


def make(name, model, array):
    x, files = torch.from_numpy(array), {}
    for file, dialect in (("linalg.mlir", "linalg-on-tensors"), ("tosa.mlir", "tosa")):
        module = fx.export_and_import(model.eval(), x, output_type=dialect)
        files[file] = module.operation.get_asm()
    store_files(name, files)
    store_arrays(name, [array], [model(x).detach().numpy()])


if __name__ == "__main__":
    torch.manual_seed(0)
    make("torch_network", network(), floats(2, 2, 4, 4))
    make("torch_attention", Attention(), floats(2, 5, 4))
