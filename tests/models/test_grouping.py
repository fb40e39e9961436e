import numpy as np

from planspot.models.graph.prediction import Links, merge_clusters


def cluster_chains(chain_count, *links):
    left, right, probability = map(np.array, zip(*links, strict=True))
    part = merge_clusters(Links(left, right, probability.astype(np.float32)), np.arange(chain_count))
    return sorted(np.flatnonzero(part == index).tolist() for index in set(part))


def test_merge_clusters_one_wrong_link_is_outvoted():
    inside = [(0, 1, 0.99), (1, 2, 0.99), (3, 4, 0.99), (4, 5, 0.99)]
    across = [(2, 3, 0.8), (1, 3, 0.1), (2, 4, 0.1), (0, 5, 0.05)]

    assert cluster_chains(6, *inside, *across) == [[0, 1, 2], [3, 4, 5]]


def test_merge_clusters_long_chain_merges_and_weak_link_does_not():
    chain = [(index, index + 1, 0.97) for index in range(199)]

    assert cluster_chains(201, *chain, (199, 200, 0.3)) == [list(range(200)), [200]]
