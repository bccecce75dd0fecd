"""MLIR text as users have it."""

import pytest

from support.corpus import ROOT
from support.fuzzing import mutants
from support.lowering import constant, lowered, outputs_of
from support.mlir import context, show
from xdsl_anf.dialect import FaultError
from xdsl_anf.reader.mlir import read_mlir
from xdsl_anf.reader.source import ReadError


def test_files_may_name_their_resources_alike():
    for data, expected in (("0000803F", 1), ("00000040", 2)):
        text = constant("dense_resource<w>", "tensor<1xf32>")
        text += (
            f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{data}" }} }} #-}}'
        )
        assert outputs_of(text) == [expected]


def test_a_bom_and_crlf_change_nothing():
    text = constant("1", "i32")
    saved = b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode()
    assert show(lowered(saved), locations=True) == show(lowered(text), locations=True)


def test_locations_may_be_defined_last():
    module = read_mlir(
        context(),
        '"test.op"() : () -> () loc(#loc2)\n'
        '#loc1 = loc("net.py":7:2)\n#loc2 = loc("relu"(#loc1))',
    )
    assert 'loc("relu"("net.py":7:2))' in show(module, locations=True)


def test_ranges_metadata_and_other_scripts_in_locations():
    text = (
        '"test.op"() : () -> () loc(fused<"why">'
        '["a.py":3:7 to :9, "\\E7\\BD\\91.py":1:2 to 4:2])'
    )
    parts = read_mlir(context(), text).ops.first.location.locations
    assert [(p.filename.data, p.line.data) for p in parts] == [
        ("a.py", 3),
        ("网.py", 1),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n"test.op"() {a = "' + "x" * 100_000, "m.mlir:2:.*closing string"),
        ('"test.op"() {a = #what.ever<"' + "x" * 100_000, "m.mlir:1:"),
        ('"test.op"() {a = ' + "[" * 200_000, "nested too deeply"),
        ('"test.op"() (' + '{ "test.op"() (' * 20_000, "nested too deeply"),
        ('"test.op"() : () -> () loc(#a)\n#a = loc(#a)', "nested too deeply"),
        ("\n%y = toy.exp %x : f32", "m.mlir:2:1: .*toy.exp.*print-op-generic"),
        (constant("dense<0x1FF800000>", "tensor<f32>"), "not the bits of a f32"),
        (constant("dense<[1, 2]>", "tensor<1x2xi32>"), "in its shape"),
        (constant("dense<[1 2]>", "tensor<1xi32>"), "in its shape"),
        (constant("dense<256>", "tensor<i8>"), "out of the range"),
        (constant('dense<"0x05">', "tensor<9xi1>"), "takes 2 bytes"),
        (constant("dense<0.0>", "tensor<100000x100000xf32>"), "elements"),
        (constant("1", "i32").replace("-> i32", "-> f32"), "m.mlir:3:7: func.return"),
        (" \n", "empty"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_text_is_a_short_error(text, message):
    with pytest.raises(ReadError, match=message) as caught:
        read_mlir(context(), text, "m.mlir")
    assert len(str(caught.value)) < 600


def test_mutants_are_lowered_or_refused():
    files = sorted((ROOT / "lit-tests" / "transforms" / "lowering").glob("*.mlir"))
    samples = [
        b"\n".join(
            line for line in part.splitlines() if not line.lstrip().startswith(b"//")
        )
        for file in files
        for part in file.read_bytes().split(b"// -----")
    ]
    outcomes = set()
    for _, text in mutants(samples):
        try:
            outcomes.add(type(lowered(text)))
        except (ReadError, FaultError) as error:
            outcomes.add(type(error))
    assert len(outcomes) == 3


def test_a_bad_file_does_not_spoil_the_context():
    with pytest.raises(ReadError, match="does not know return"):
        read_mlir(context(), "return")
    assert outputs_of(constant("7", "i64")) == [7]
