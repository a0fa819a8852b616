import json
import shlex

import pytest

from qcircsim.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        captured = capsys.readouterr()
        assert stopped.value.code == status, captured.err
        if status == 2:
            assert captured.out == ""
            return captured.err
        return json.loads(captured.out) if "--json" in line else captured.out

    return call
