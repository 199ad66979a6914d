import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import textbook
from probmodels.errors import UnderflowError

COURSE = [[0.3, 0.7], [0.8, 0.2]], [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]], [0.6, 0.4]


def test_textbook_forward():
    probability, alpha = textbook.forward(*COURSE, [1, 2, 1, 0])
    assert probability == pytest.approx(0.00740688, rel=1e-12)
    assert_allclose(
        alpha, [[0.18, 0.0172, 0.027276, 0.0054306], [0.04, 0.1072, 0.003348, 0.00197628]]
    )


def test_textbook_viterbi():
    path, delta = textbook.viterbi(*COURSE, [1, 2, 1, 0])
    assert path.tolist() == [0, 1, 0, 0]
    assert_allclose(
        delta, [[0.18, 0.0108, 0.024192, 0.0036288], [0.04, 0.1008, 0.002016, 0.00169344]]
    )


@pytest.mark.parametrize("algorithm", [textbook.forward, textbook.viterbi])
def test_textbook_never_gives_a_false_zero(algorithm):
    with pytest.raises(UnderflowError, match=r"HMM\(pi, A"):
        algorithm(*COURSE, [0] * 2000)


def test_textbook_gives_a_true_zero():
    assert textbook.forward(np.eye(2), np.eye(2), [1, 0], [0, 1])[0] == 0
