import subprocess
import sys

from tests.streams.api.examples import BLOCKS, check_examples


def test_the_examples_run(tmp_path):
    check_examples(sys.executable, tmp_path)


def test_the_plot_takes_ten_lines():
    [plot] = [block for block in BLOCKS if "savefig" in block]
    assert len(plot.splitlines()) <= 10


def test_the_command_line_does_not_import_the_detector():
    code = "import sys, clickprint.streams.cli.main; print({'numpy', 'clickprint.streams.api'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
