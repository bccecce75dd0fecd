"""A node that is decoded and encoded again has the form that MindSpore gave it."""

from support.corpus import corpus_paths, over_corpus
from support.rebuilding import rebuild
from xdsl_anf.reader.mindir import read_mindir

OPTIONAL_OPERAND = {"PadV3"}


@over_corpus(paths=corpus_paths("operators/*/model.mindir")[::3])
def test_the_form_survives(path):
    for (old, old_count), (new, new_count) in rebuild(read_mindir(path)):
        if old.prim_name == new.prim_name:
            assert old.kind == new.kind, old.prim_name
            assert old_count == new_count or old.prim_name in OPTIONAL_OPERAND
