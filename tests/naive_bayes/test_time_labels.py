import numpy as np
import pytest

from probmodels import NaiveBayes


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_times_as_labels_come_back_as_times(unit):
    days = np.array(["2020-01-01", "2021-06-01"], f"datetime64[{unit}]")
    predicted = NaiveBayes.train(["snow", "sun"], days).predict(["sun", "snow"])
    assert not any(isinstance(label, int) for label in predicted)
    assert np.array_equal(np.array(predicted, days.dtype), days[::-1])
