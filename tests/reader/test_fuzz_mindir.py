"""A damaged model is refused in a sentence, or loads as a sound module."""

import random
from contextlib import suppress
from functools import partial

from support.fuzzing import case_count, checked, mutants
from support.mlir import show, through_text
from support.models import EXAMPLE, message_in, scale_model, through_mindir
from xdsl_anf.dialect import FaultError
from xdsl_anf.reader.mindir import read_mindir
from xdsl_anf.reader.source import ReadError

_NUMBERS = (*range(-3, 42), 2**31 - 1)
_TEXTS = (
    *(b"", b"\xff", b"REF::", b"Constant", b"Partial", b"Switch", b"shape", b"a:1"),
    *(b"scalar:Tuple[value1,", b"shape:Tuple[a,],", b"]", b"none", b"ClassType::x"),
)


def _survives(folder, content):
    """Whether it loads."""
    (path := folder / "mutant.mindir").write_bytes(content)
    try:
        module = read_mindir(path)
    except ReadError:
        return False
    module.verify()
    assert show(through_text(module)) == show(module)
    with suppress(FaultError):  # The format cannot hold every module.
        through_mindir(module, folder)
    return True


def _messages(model):
    found = [model]
    for message in found:
        for _, value in message.ListFields():
            items = value if hasattr(value, "append") else [value]
            found += (item for item in items if hasattr(item, "ListFields"))
    return found


def _change_a_field(model, rng):
    """Most changes to bytes break the framing, so this one goes beneath it."""
    message = rng.choice(_messages(model))
    field = rng.choice(message.DESCRIPTOR.fields)
    old = getattr(message, field.name)
    names = [node.name for graph in model.functions for node in (graph, *graph.node)]
    new = rng.choice([*_TEXTS, *names] if field.type == field.TYPE_BYTES else _NUMBERS)
    if rng.random() < 0.25:
        message.ClearField(field.name)
    elif field.message_type is not None:
        old.add() if hasattr(old, "add") else old.SetInParent()
    elif hasattr(old, "append"):
        old[rng.randint(0, len(old)) :] = [new]
    else:
        setattr(message, field.name, bool(new) if isinstance(old, bool) else new)


def test_changed_bytes(tmp_path):
    samples = [EXAMPLE.read_bytes(), scale_model().SerializeToString()]
    assert set(checked(partial(_survives, tmp_path), mutants(samples))) == {True, False}


def _changed_models():
    for seed in range(case_count(150)):
        rng = random.Random(seed)
        model = message_in(EXAMPLE) if seed % 4 == 0 else scale_model()
        for _ in range(rng.randint(1, 4)):
            _change_a_field(model, rng)
        yield seed, model.SerializeToString()


def test_changed_fields(tmp_path):
    loaded = checked(partial(_survives, tmp_path), _changed_models())
    assert set(loaded) == {True, False}
