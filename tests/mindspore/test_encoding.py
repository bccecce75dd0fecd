"""MindSpore loads and runs each primitive in the form that a pass would build."""

from support.comparing import assert_gives_expected
from support.corpus import over_corpus
from support.models import written
from support.rebuilding import rebuild
from xdsl_anf.reader.mindir import read_mindir


@over_corpus("operators/*/model.mindir")
def test_a_rebuilt_model_computes_the_same(path, tmp_path):
    module = read_mindir(path)
    rebuild(module)
    assert_gives_expected(written(module, tmp_path), path.parent)
