"""A mutated `.dat` file gives a module that verifies and prints, or a `ReadError`."""

from support.corpus import ROOT, corpus_paths
from support.dat_dumps import dat_text
from support.fuzzing import case_count, checked, mutants
from support.mlir import parse
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.source import ReadError


def samples():
    folder = ROOT / "lit-tests/reader/dat"
    own = [ROOT / "examples/loop.dat", *sorted(folder.glob("*.dat"))]
    real = corpus_paths("dat/*/*.dat", "invalid/*/*.dat")
    small = [path for path in real if path.stat().st_size < 5000]
    forms = parse(
        (ROOT / "lit-tests/printer/dat/forms.mlir").read_text(encoding="utf-8")
    )
    texts = [
        dat_text(forms).encode(),
        *(p.read_bytes() for p in own if p.stem != "errors"),
    ]
    texts = [b"".join(s for s in t.splitlines(True) if s[:2] != b"//") for t in texts]
    return texts * 20 + [path.read_bytes() for path in small]


def test_mutants_load_or_are_refused():
    count = case_count(500)
    loaded = sum(checked(check, mutants(samples(), count)))
    assert count < 100 or count // 10 < loaded < count


def check(content):
    try:
        module = read_dat(content, "mutant.dat")
    except ReadError as error:
        message = str(error)
    else:
        module.verify()
        read_dat(dat_text(module).encode()).verify()
        return True
    assert message.startswith("mutant.dat:")
    return False
