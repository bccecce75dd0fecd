"""docs/coverage.md says what the rule tables hold."""

import runpy

from support.corpus import ROOT


def test_the_table_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "coverage.py"))["page"]()
    written = (ROOT / "docs" / "coverage.md").read_text(encoding="utf-8")
    assert written == page + "\n", "run: python docs/coverage.py > docs/coverage.md"
