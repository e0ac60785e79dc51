import json
from dataclasses import dataclass

import pytest

from hushroom._cli.main import run


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path):
    """Runs a command on the workspace in the test's own folder."""

    def command(*arguments, folder=tmp_path):
        code = run(["-C", str(folder), *map(str, arguments)])
        return Result(code, *capsys.readouterr())

    return command
