import os
import subprocess
import sys
from pathlib import Path

import markova
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EXPECTED = {
    "address_parser": ["'postcode': '4711'", "['town', 'postcode', 'street', 'street', 'number']"],
    "citation_parser": ["FB1: 100.00", "title: paths of least doubt", "venue: Field Notes"],
    "regimes": ["Regimes: 2", "Right on 9", "P(wild) = 1.00"],
    "search_index": ["中华【人民】共和国", "【Nova Pad 3】支持", "生产的【云枢网关】"],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example_does_its_job(name, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(markova.__file__).parents[1])}
    script = EXAMPLES / f"{name}.py"
    output = subprocess.check_output(
        [sys.executable, script], cwd=tmp_path, env=environment, text=True
    )
    assert all(piece in output for piece in EXPECTED[name]), output
