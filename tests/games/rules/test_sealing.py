import hashlib
from collections import Counter
from itertools import permutations, product

import pytest

from games.rules.fairness.sealing import Sealed, cut_order, permute


@pytest.mark.parametrize("size", [2, 3, 4])
def test_over_every_stream_of_words_each_order_comes_equally_often(size):
    orders = Counter()
    for words in product(range(7), repeat=size + 1):  # 7 is a multiple of none of the sizes.
        try:
            orders[tuple(permute(range(size), iter(words), span=7))] += 1
        except StopIteration:  # Too many were thrown away; a real stream has no end.
            continue
    assert set(orders) == set(permutations(range(size)))
    assert len(set(orders.values())) == 1


def test_fixed_cuts_spread_evenly_over_the_orders_of_four_cards():
    orders = Counter(tuple(cut_order(range(4), "c", {"1": str(n)})) for n in range(24_000))
    chi_square = sum((count - 1000) ** 2 / 1000 for count in orders.values())
    assert len(orders) == 24
    assert chi_square < 41.6  # The 99th percentile for 23 degrees of freedom.


def test_the_order_depends_on_the_commitment_each_cut_and_whose_it_is():
    inputs = [("c", {}), ("d", {}), ("c", {"1": "a"}), ("c", {"2": "a"}), ("c", {"1": "a|2:b"})]
    inputs.append(("c", {"1": "a", "2": "b"}))
    assert len({tuple(cut_order(range(52), *each)) for each in inputs}) == len(inputs)


def test_a_cards_hash_is_made_as_the_docs_say():
    expected = hashlib.sha256(b"feltbook-card|3|41|7|As|1|" + b"ab" * 16).hexdigest()
    assert Sealed(7, "As", 1, "ab" * 16).hash(3, 41) == expected
