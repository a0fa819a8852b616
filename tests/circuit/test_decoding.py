import numpy as np
import pytest
from qiskit.primitives import BitArray
from qiskit_aer import AerSimulator
from qiskit_aer.primitives import SamplerV2

import qcircsim as qs
from qcircsim import processes

LETTERS = qs.HMM(processes.random_hmm(2, 3, seed=0).transitions, alphabet="abc")


@pytest.mark.parametrize(
    "data",
    [
        ["000110"],
        ["1 000110"],
        ["0x6"],
        {6: 1},
        {"000110": 1},
        BitArray.from_samples(["000110"], 6),
    ],
    ids=["memory", "two registers", "hex", "integer", "counts", "BitArray"],
)
def test_the_earliest_symbol_is_in_the_lowest_bits(data):
    assert qs.decode(data, LETTERS, 3).tolist() == [["c", "b", "a"]]


def test_counts_repeat_and_invalid_codes_stay():
    assert qs.decode({"1100": 2, "0001": 1}, LETTERS, 2).tolist() == [["a", "?3"]] * 2 + [
        ["b", "a"]
    ]


def test_every_result_of_a_circuit_that_the_user_ran():
    circuit = qs.build_circuit(LETTERS, 40, form="feed_forward")
    result = AerSimulator().run(circuit, shots=300, memory=True, seed_simulator=1).result()
    sequences = qs.decode(result.get_memory(), LETTERS, 40)
    assert qs.validate(LETTERS, sequences).passed
    np.testing.assert_array_equal(qs.decode(result.data()["memory"], LETTERS, 40), sequences)
    assert sorted(qs.decode(result.get_counts(), LETTERS, 40).tolist()) == sorted(
        sequences.tolist()
    )
    bits = SamplerV2(seed=1).run([circuit], shots=300).result()[0].data.symbols
    np.testing.assert_array_equal(qs.decode(bits, LETTERS, 40), sequences)


@pytest.mark.parametrize(
    "data", [["0101"], ["0xfff"], ["01x101"], "000110", {"000110": -1}, [None]]
)
def test_bad_data(data):
    with pytest.raises(qs.InputError):
        qs.decode(data, LETTERS, 3)
