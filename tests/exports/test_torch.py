"""Models exported by torch-mlir give what PyTorch gives."""

import pytest
import torch
from torch_mlir import fx

from support.lowering import lowered
from support.mlir import run_passes, through_text
from support.running import assert_close
from support.torch_models import MODELS
from xdsl_anf.evaluator import run

# PyTorch and torch-mlir warn of their own deprecations.
pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::DeprecationWarning", "ignore::UserWarning"
)


def exported(name, dialect, *, any_batch=False):
    torch.manual_seed(0)
    model, *inputs = MODELS[name][0]()
    shapes = [{0: torch.export.Dim.DYNAMIC}] if any_batch else None
    program = torch.export.export(model.eval(), tuple(inputs), dynamic_shapes=shapes)
    text = fx.export_and_import(program, output_type=dialect).operation.get_asm()
    return model, inputs, text


def check(model, inputs, text):
    with torch.no_grad():
        results = model(*inputs)
    expected = results if isinstance(results, tuple) else [results]
    module = run_passes(lowered(text), "anf-validate{strict=true}")
    for form in (module, run_passes(through_text(module), "anf-simplify")):
        actual = run(form, [tensor.numpy() for tensor in inputs]).outputs
        for array, tensor in zip(actual, expected, strict=True):
            assert_close(array, tensor.numpy())


@pytest.mark.parametrize(
    ("name", "dialect"),
    [(name, dialect) for name, (_, dialects) in MODELS.items() for dialect in dialects],
)
def test_a_model(name, dialect):
    check(*exported(name, dialect))


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("classifier", "linalg-on-tensors"),
        ("inverted_residual", "linalg-on-tensors"),
        ("inverted_residual", "tosa"),
        ("llama", "linalg-on-tensors"),
        ("wavenet", "linalg-on-tensors"),
    ],
)
def test_a_dynamic_batch(name, dialect):
    model, [x], text = exported(name, dialect, any_batch=True)
    assert "tensor<?x" in text
    for batch in (x[:1], torch.cat([x, x.flip(-1), x[:1]])):
        check(model, [batch], text)
