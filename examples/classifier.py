"""Prints classifier.mlir. Needs `torch` and `torch-mlir`."""

import torch
from torch_mlir import fx


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.dense = torch.nn.Linear(3, 2)

    def forward(self, x):
        return torch.relu(self.dense(x))


if __name__ == "__main__":
    torch.manual_seed(0)
    module = fx.export_and_import(
        Classifier(), torch.ones(1, 3), output_type="linalg-on-tensors"
    )
    print(module.operation.get_asm())
