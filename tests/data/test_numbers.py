import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxtune.data.numbers import read_numbers


def read(*cells):
    return read_numbers(pd.DataFrame({"x": cells}, dtype="str"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "-2", "+3", "1e-05", "2.5E+03", ".5", "7."], [1.5, -2, 3, 1e-5, 2500, 0.5, 7]),
        (["1,5", "1,234", "-0,125", "7,3E-06"], [1.5, 1.234, -0.125, 7.3e-6]),
        (["1,234.5", "1.234", "1,234,567"], [1234.5, 1.234, 1234567]),
        (["1.234,5", "1\u202f234,5", "1'234"], [1234.5, 1234.5, 1234]),
        (["\u22120.5", "1.234"], [-0.5, 1.234]),
        (["", "NA", "#N/A", "?", "-", "NaN", "--undefined--", "1"], [*[np.nan] * 7, 1]),
    ],
)
def test_numbers_are_read_as_spreadsheets_spell_them(cells, expected):
    numbers = read(*cells)
    np.testing.assert_array_equal(numbers.values[:, 0], expected)
    assert not (numbers.is_text | numbers.is_ambiguous).any()


@pytest.mark.parametrize("cells", [["1,234", "5"], ["1,234", "0.5"], ["1.234", "0,5"]])
def test_a_mark_that_may_part_thousands_is_never_guessed(cells):
    assert read(*cells).is_ambiguous[:, 0].tolist() == [True, False]


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "12%", "1.2.3", "1,2,3", "0x10", "1_0", "<0.1", "1 2"])
def test_what_is_no_finite_number_is_text(cell):
    assert read(cell, "1").is_text[:, 0].tolist() == [True, False]


@given(st.lists(st.floats(-1e99, 1e99), min_size=1), st.sampled_from(".,"))
def test_every_number_survives_either_decimal_mark_exactly(values, mark):
    numbers = read(*(repr(value).replace(".", mark) for value in [0.5, *values]))
    assert numbers.values[1:, 0].tolist() == values
    assert not numbers.is_ambiguous.any()


@given(st.lists(st.text("0123456789.,-+e' x", max_size=9), min_size=1, max_size=5))
def test_any_cell_is_a_number_or_empty_or_text(cells):
    numbers = read(*cells)
    is_empty = np.isin(cells, ["", ".", "-"])
    assert (np.isfinite(numbers.values[:, 0]).astype(int) + numbers.is_text[:, 0] + is_empty == 1).all()
