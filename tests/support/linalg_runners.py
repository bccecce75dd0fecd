"""Runs what `convert-anf-to-linalg` makes, with `mlir-runner` or with IREE."""

import subprocess
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, TensorType

from support.mlir_opt import MLIR_OPT, mlir_opt
from xdsl_anf.dialect.dtypes import DTYPE_BY_TYPE
from xdsl_anf.printer.mlir import print_mlir

DIALECTS = {"func", "cf", "scf", "arith", "math", "tensor", "linalg"}

_TO_LLVM = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--memref-expand",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
_PRELUDE = """
func.func private @write(i32, index, index) -> index
func.func private @put(%address: index, %bytes: index) {
  %out = arith.constant 1 : i32
  %done = func.call @write(%out, %address, %bytes) : (i32, index, index) -> index
  return
}
func.func private @put_size(%size: index) {
  %cell = memref.alloca() : memref<index>
  memref.store %size, %cell[] : memref<index>
  %address = memref.extract_aligned_pointer_as_index %cell : memref<index> -> index
  %bytes = arith.constant 8 : index
  func.call @put(%address, %bytes) : (index, index) -> ()
  return
}
"""


def text_of(module, locations=False):
    assert {op.dialect_name() for op in module.body.walk()} <= DIALECTS
    module.verify()
    print_mlir(module, stream := StringIO(), locations=locations)
    return stream.getvalue()


def entry_function(module):
    public = [op for op in module.ops if op.sym_visibility is None]
    return next((op for op in public if op.sym_name.data == "main"), public[0])


def with_signs(outputs, expected):
    """MLIR's integers are signless: each output takes the sign that is expected."""
    assert len(outputs) == len(expected)
    return [
        got.view(wanted.dtype)
        if got.dtype.kind == "i" and wanted.dtype == f"u{got.itemsize}"
        else got
        for got, wanted in zip(outputs, expected, strict=True)
    ]


def _tensor_type(type):
    return type if isinstance(type, TensorType) else TensorType(type, [])


def _dtype(type):
    element = DTYPE_BY_TYPE.get(_tensor_type(type).element_type)
    return np.dtype(np.int64) if element is None else element.numpy


def _argument(name, array, type):
    array = np.asarray(array).astype(_dtype(type))
    exact = TensorType(_tensor_type(type).element_type, array.shape)
    data = f'"0x{array.tobytes().hex()}"'
    if array.dtype == bool or not array.size:
        data = str(array.tolist()).lower() if array.size else ""
    yield f"{name}_data = arith.constant dense<{data}> : {exact}"
    if isinstance(type, TensorType):
        yield f"{name} = tensor.cast {name}_data : {exact} to {type}"
    else:
        yield f"{name} = tensor.extract {name}_data[] : {exact}"


def _output(name, value, type):
    """Writes the sizes of a result, and then its bytes."""
    tensor = _tensor_type(type)
    if tensor is not type:
        yield f"{name} = tensor.from_elements {value} : {tensor}"
        value = name
    yield f"{name}_bytes0 = arith.constant {_dtype(type).itemsize} : index"
    for axis in range(rank := tensor.get_num_dims()):
        size, total = f"{name}_size{axis}", f"{name}_bytes"
        yield f"{name}_axis{axis} = arith.constant {axis} : index"
        yield f"{size} = tensor.dim {value}, {name}_axis{axis} : {tensor}"
        yield f"func.call @put_size({size}) : (index) -> ()"
        yield f"{total}{axis + 1} = arith.muli {total}{axis}, {size} : index"
    buffer = str(tensor).replace("tensor", "memref")
    yield f"{name}_buffer = bufferization.to_buffer {value} : {tensor} to {buffer}"
    address = "memref.extract_aligned_pointer_as_index"
    yield f"{name}_address = {address} {name}_buffer : {buffer} -> index"
    yield f"func.call @put({name}_address, {name}_bytes{rank}) : (index, index) -> ()"


def _caller(index, function, inputs):
    type, callee = function.function_type, SymbolRefAttr(function.sym_name)
    names = [f"%in{i}" for i in range(len(inputs))]
    yield f"func.func private @run{index}() {{"
    for argument in zip(names, inputs, type.inputs, strict=True):
        yield from _argument(*argument)
    results = f"%out:{len(type.outputs)} = " if type.outputs.data else ""
    yield f"{results}func.call {callee}({', '.join(names)}) : {type}"
    for i, result in enumerate(type.outputs):
        yield from _output(f"%result{i}", f"%out#{i}", result)
    yield "return }"


def _read(stream, type):
    shape = np.frombuffer(stream.read(8 * _tensor_type(type).get_num_dims()), np.int64)
    data = stream.read(int(shape.prod()) * _dtype(type).itemsize)
    if _dtype(type).kind == "b":
        return (np.frombuffer(data, np.uint8) & 1).astype(bool).reshape(shape)
    return np.frombuffer(data, _dtype(type)).reshape(shape)


def run_with_mlir(programs):
    """The results of each module on its inputs. Starting the tools is what costs, so
    all the modules are linked into one."""
    functions, entries, lines = [], [], [_PRELUDE]
    for index, (module, inputs) in enumerate(programs):
        entries.append(entry_function(module := module.clone()))
        for op in module.walk():
            if isinstance(op, func.FuncOp):
                op.sym_name = StringAttr(f"{op.sym_name.data}.{index}")
            elif isinstance(op, func.CallOp):
                op.callee = SymbolRefAttr(f"{op.callee.string_value()}.{index}")
        functions += [module.body.block.detach_op(op) for op in list(module.ops)]
        lines += _caller(index, entries[-1], inputs)
    calls = (f"func.call @run{index}() : () -> ()" for index in range(len(entries)))
    lines += ["func.func @main() {", *calls, "return }"]
    text = text_of(ModuleOp(functions)).rstrip().removesuffix("}")
    lowered = mlir_opt("\n".join([text, *lines, "}"]), *_TO_LLVM)
    tools = Path(MLIR_OPT).resolve().parent
    library = next((tools.parent / "lib").glob("libmlir_c_runner_utils.*"))
    command = [tools / "mlir-runner", "--entry-point-result=void", "-O0"]
    with TemporaryDirectory() as folder, open(f"{folder}/out", "w+b") as stream:
        done = subprocess.run(
            [*command, f"--shared-libs={library}"],
            input=lowered.encode(),
            stdout=stream,
            stderr=subprocess.PIPE,
            check=False,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr[:2000].decode()
        stream.seek(0)
        return [[_read(stream, t) for t in op.function_type.outputs] for op in entries]


def run_with_iree(module, inputs):
    from iree import compiler, runtime

    binary = compiler.compile_str(
        text_of(module),
        target_backends=["llvm-cpu"],
        extra_args=[
            "--iree-llvmcpu-target-cpu=generic",
            "--iree-input-demote-f64-to-f32=false",
            # These only make compiling quicker.
            "--iree-opt-const-eval=false",
            "--iree-llvmcpu-debug-symbols=false",
            "--iree-llvmcpu-disable-distribution",
            "--iree-llvmcpu-enable-ukernels=none",
            "--iree-llvmcpu-link-ukernel-bitcode=false",
            "--iree-llvmcpu-vector-pproc-strategy=none",
            "--mlir-disable-threading",
            "--verify=false",
        ],
    )
    loaded = runtime.load_vm_flatbuffer(binary, driver="local-sync")
    results = loaded[entry_function(module).sym_name.data](*inputs)
    results = results if isinstance(results, tuple | list) else [results]
    return [result.to_host().copy() for result in results]
