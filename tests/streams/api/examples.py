"""The examples of docs/python-api.md."""

import re
import subprocess
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/python-api.md"
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


def check_examples(python, folder):
    """Run them in order, as one script."""
    (folder / "examples.py").write_text("\n".join(BLOCKS))
    done = subprocess.run([python, "examples.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "match" in done.stdout
    assert (folder / "risk.png").read_bytes().startswith(b"\x89PNG")
