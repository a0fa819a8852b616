import json

import numpy as np
import pytest

import qcircsim as qs
from qcircsim import processes
from tests.fakes import device

WEATHER = qs.HMM(
    processes.random_unifilar(2, 3, seed=1).transitions, alphabet=["sun", 2.5, "=hail"]
)


def noisy(seed, steps=5):
    return qs.run(WEATHER, steps, shots=300, backend=device("fake_manila"), seed=seed)


def test_invalid_codes_are_counted_and_survive_saving_and_merging(tmp_path):
    first, second = noisy(1), noisy(2)
    assert first.invalid == {"?3": sum(label == "?3" for label in first.sequences.flat)}
    assert "outside the alphabet" in str(first)
    first.save(tmp_path / "first.npz")
    loaded = qs.load_result(tmp_path / "first.npz")
    assert (loaded.model, loaded.provenance) == (first.model, first.provenance)

    merged = qs.merge_results([loaded, second])
    assert merged.sequences.tolist() == first.sequences.tolist() + second.sequences.tolist()
    assert [each.seed for each in merged.provenance] == [1, 2]
    assert qs.validate(merged.model, merged.sequences).impossible_rate > 0


def test_a_run_without_a_seed_records_one_that_repeats_it():
    result = qs.run(processes.even(), 30, shots=20)
    (provenance,) = result.provenance
    again = qs.run(processes.even(), 30, shots=20, seed=provenance.seed)
    np.testing.assert_array_equal(result.sequences, again.sequences)
    assert {"qiskit", "qiskit-aer", "numpy"} <= provenance.versions.keys()


def test_only_independent_runs_of_one_model_are_merged():
    first = noisy(1)
    for other, cause in [
        (noisy(1), "seed 1 is in several"),
        (noisy(2, steps=4), "one number of steps"),
        (qs.run(processes.even(), 5, seed=2), "one model"),
    ]:
        with pytest.raises(qs.InputError, match=cause):
            qs.merge_results([first, other])


def test_damaged_and_later_files_are_refused(tmp_path):
    path = tmp_path / "result.npz"
    qs.run(processes.even(), 5, seed=1).save(path)
    content = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)
    later = json.dumps(json.loads(str(arrays["header"])) | {"version": 2})
    for change, cause in [
        ({"header": later}, "version 2"),
        ({"codes": arrays["codes"] + 2}, "codes"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(qs.InputError, match=cause):
            qs.load_result(path)
    for damaged in (b"", b"{}", content[:-40], content[:100] + bytes(50) + content[150:]):
        path.write_bytes(damaged)
        with pytest.raises(qs.InputError, match="result.npz"):
            qs.load_result(path)
