import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fspc_ros.fewshot.vectors import nearest, products, unit


@pytest.mark.parametrize("seed", range(20))
def test_products_equal_numpys(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.normal(size=(rng.integers(0, 40), 1 + 7 * seed)) for _ in range(2))
    np.testing.assert_allclose(products(a, b), a @ b.T, atol=1e-4)


@pytest.mark.parametrize(("queries", "rows"), [(0, 5), (1, 1), (3, 33), (1300, 100), (4500, 20)])
@pytest.mark.parametrize("count", [1, 7, 200])
def test_the_nearest_come_in_order_and_ties_by_row(queries, rows, count):
    rng = np.random.default_rng(queries)
    asked, known = rng.integers(0, 5, (queries, 3)), rng.integers(0, 5, (rows, 3))
    indices, squares = nearest(asked, known, count)
    expected = cdist(asked, known, "sqeuclidean")
    assert indices.tolist() == expected.argsort(kind="stable")[:, :count].tolist()
    assert squares.tolist() == np.sort(expected)[:, :count].tolist()


def test_directions_have_length_one_but_at_the_origin():
    found = unit(np.array([[4.0, 5.0], [1.0, 1.0]]), np.ones(2))
    np.testing.assert_allclose(found, [[0.6, 0.8], [0, 0]])
