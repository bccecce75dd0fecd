"""Finds the corpus of real compiler output, which lies beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus (../shared/corpus) is absent"
)


def corpus_paths(*patterns):
    return sorted(path for pattern in patterns for path in CORPUS.glob(pattern))


def over_corpus(*patterns, paths=None):
    """Parametrises a test's `path` over the corpus files that match."""
    paths = corpus_paths(*patterns) if paths is None else paths
    if not CORPUS.is_dir():
        return pytest.mark.parametrize("path", [pytest.param(None, marks=needs_corpus)])
    assert paths, f"nothing in the corpus matches {patterns}"
    ids = [str(path.relative_to(CORPUS)) for path in paths]
    return pytest.mark.parametrize("path", paths, ids=ids)
