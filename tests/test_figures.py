import importlib

import numpy as np
import pytest

import qcircsim as qs
from experiments import real_data


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_each_figure_is_drawn(number, tmp_path, capsys):
    importlib.import_module(f"experiments.figure{number}").main(quick=True, output=tmp_path)
    assert (tmp_path / f"figure{number}.png").read_bytes().startswith(b"\x89PNG")
    assert capsys.readouterr().out.count("\n|") >= 3


def test_the_comparison_on_a_folder_of_data(tmp_path, capsys):
    bases = np.array(list("ACGT"))[qs.sample(qs.processes.random_hmm(2, 4, seed=0), 400, seed=0)[0]]
    (tmp_path / "lambda_virus.fa").write_text(f">made up\n{''.join(bases)}\n")
    real_data.main(tmp_path, sizes=(1,))
    assert capsys.readouterr().out.count("\n| lambda_virus.fa") == 2
