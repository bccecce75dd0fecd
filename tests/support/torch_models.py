"""Small PyTorch models, each with example inputs, for torch-mlir to export."""

import torch
from torch import nn
from torch.nn import functional as F


def floats(*shape):
    return torch.randn(*shape)


def tokens(count, *shape):
    return torch.randint(0, count, shape)


class Llama(nn.Module):
    """One decoder layer: RMS norm, grouped causal attention and a gated MLP."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(20, 16)
        self.norms = nn.ModuleList(nn.RMSNorm(16) for _ in range(2))
        self.query, self.key_value = nn.Linear(16, 16), nn.Linear(16, 16)
        self.gate, self.down = nn.Linear(16, 48), nn.Linear(24, 16)

    def forward(self, ids):
        x = self.embed(ids)
        h = self.norms[0](x)
        q = self.query(h).unflatten(-1, (4, 4)).transpose(1, 2)
        k, v = self.key_value(h).unflatten(-1, (4, 4)).transpose(1, 2).chunk(2, 1)
        k, v = (part.repeat(1, 2, 1, 1) for part in (k, v))
        future = torch.ones(5, 5).triu(1).bool()
        scores = (q @ k.transpose(-1, -2) / 2).masked_fill(future, -torch.inf)
        x = x + (scores.softmax(-1) @ v).transpose(1, 2).flatten(2)
        gate, up = self.gate(self.norms[1](x)).chunk(2, -1)
        x = x + self.down(F.silu(gate) * up)
        return (x @ self.embed.weight.T).log_softmax(-1)


class InvertedResidual(nn.Module):
    """MobileNet's block, with squeeze and excitation."""

    def __init__(self):
        super().__init__()
        self.expand = nn.Sequential(
            nn.Conv2d(4, 8, 1, bias=False),
            nn.BatchNorm2d(8),
            nn.Hardswish(),
            nn.Conv2d(8, 8, 3, padding=1, groups=8),
            nn.ReLU6(),
        )
        self.excite = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid()
        )
        self.project = nn.Conv2d(8, 4, 1)

    def forward(self, x):
        h = self.expand(x)
        return x + self.project(h * self.excite(h))


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(2, 4, 3, padding=1), nn.GroupNorm(2, 4))
        self.up = nn.ConvTranspose2d(4, 3, 3, stride=2, padding=1, output_padding=1)
        self.head = nn.Conv2d(11, 2, 1)

    def forward(self, x):
        skip = F.leaky_relu(self.down(x))
        low = F.max_pool2d(skip, 3, 2, 1)
        parts = skip, self.up(low), F.interpolate(low, scale_factor=2)
        return self.head(torch.cat(parts, 1)).sigmoid()


class WaveNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(3, 6, 2, dilation=d) for d in (1, 2, 4))

    def forward(self, x):
        for layer in self.layers:
            a, b = layer(F.pad(x, (layer.dilation[0], 0))).chunk(2, 1)
            x = x + a.tanh() * b.sigmoid()
        return F.avg_pool1d(x, 2), F.max_pool1d(x, 3, 2)


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(10, 4)
        self.lstm = nn.LSTM(4, 3, bidirectional=True, batch_first=True)

    def forward(self, ids):
        scores, _ = self.lstm(self.embed(ids))
        return scores, scores.argmax(-1)


class Experts(nn.Module):
    """A mixture of experts that sends each row to the best two."""

    def __init__(self):
        super().__init__()
        self.router = nn.Linear(6, 4)
        self.experts = nn.Parameter(floats(4, 6, 6))

    def forward(self, x):
        weights, chosen = self.router(x).topk(2)
        gates = torch.zeros(5, 4).scatter(1, chosen, weights.softmax(-1))
        return torch.einsum("be,bi,eio->bo", gates, x, self.experts)


class GraphConvolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.message = nn.Linear(3, 3)

    def forward(self, x, sources, targets):
        messages = self.message(x[sources])
        return F.elu(torch.zeros(6, 3).index_put((targets,), messages, accumulate=True))


def video():
    return nn.Sequential(
        nn.Conv3d(2, 3, 2, padding=1), nn.ReLU(), nn.MaxPool3d(2), nn.AvgPool3d(2)
    )


def classifier():
    return nn.Sequential(
        nn.Conv2d(2, 4, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(4, 4, 1, groups=2),
        nn.Flatten(),
        nn.Linear(36, 5),
        nn.LayerNorm(5),
        nn.Softmax(-1),
    )


# For each: what makes the model and its inputs, and the dialects it exports to.
LINALG, BOTH = ("linalg-on-tensors",), ("linalg-on-tensors", "tosa")
MODELS = {
    "llama": (lambda: (Llama(), tokens(20, 2, 5)), BOTH),
    "inverted_residual": (lambda: (InvertedResidual(), floats(2, 4, 6, 6)), BOTH),
    "unet": (lambda: (UNet(), floats(1, 2, 8, 8)), LINALG),
    "wavenet": (lambda: (WaveNet(), floats(2, 3, 10)), BOTH),
    "tagger": (lambda: (Tagger(), tokens(10, 2, 3)), BOTH),
    "experts": (lambda: (Experts(), floats(5, 6)), BOTH),
    "graph_convolution": (
        lambda: (GraphConvolution(), floats(6, 3), tokens(6, 9), tokens(6, 9)),
        LINALG,
    ),
    "video": (lambda: (video(), floats(1, 2, 4, 4, 4)), LINALG),
    "classifier": (lambda: (classifier(), floats(3, 2, 6, 6)), BOTH),
}
