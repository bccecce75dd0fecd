"""Runs the `anf` command in this process."""

from click.testing import CliRunner

from xdsl_anf.driver.cli import anf as command


def anf(*arguments, **options):
    """The result has `exit_code`, `stdout`, `stderr` and both of them as `output`."""
    result = CliRunner().invoke(
        command, [*map(str, arguments)], catch_exceptions=False, **options
    )
    assert "ANF_TRACEBACK" not in result.stderr, result.stderr
    return result
