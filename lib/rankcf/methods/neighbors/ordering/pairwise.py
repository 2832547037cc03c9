"""Orders built from preferences between pairs of candidates: greedy, random walk and Schulze."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.data.rows import Rows
from rankcf.methods.neighbors.ordering.votes import Votes

MAX_KEPT = 256


@inner_kernel
def _preference_row(
    votes: Votes, by_voter: Rows, firsts: NDArray, row: int, i: int, signs: bool,
    psi: NDArray, weight: NDArray,
) -> None:  # fmt: skip
    """psi[j] = how much the voters who rated both prefer candidate i to j.

    Each voter's votes are read from their entry in `firsts` on.
    """
    for j in range(len(psi)):
        psi[j], weight[j] = 0.0, 0.0
    candidate = votes.list_starts[row] + i
    for vote in range(votes.vote_starts[candidate], votes.vote_starts[candidate + 1]):
        voter = votes.voter_starts[row] + votes.voter_of_vote[vote]
        rating, similarity = votes.ratings[vote], votes.weights[voter]
        for other in range(firsts[votes.voter_of_vote[vote]], by_voter.starts[voter + 1]):
            gap = rating - by_voter.values[np.uint64(other)]
            rival = np.uint32(by_voter.columns[np.uint64(other)])
            psi[rival] += similarity * (float((gap > 0) - (gap < 0)) if signs else gap)
            weight[rival] += similarity
    for j in range(len(psi)):
        psi[j] = psi[j] / weight[j] if weight[j] > 0 else 0.0


@kernel
def greedy_scores(votes: Votes, by_voter: Rows, signs: bool, wanted: int) -> NDArray:
    """The number of candidates left when each of the first `wanted` is taken; 0 for the rest.

    psi is antisymmetric, so a potential is twice a row's sum, and taking an item changes the
    others by its row. A long list's rows are made again when needed, so a whole catalogue needs no
    square matrix.
    """
    scores = np.zeros(len(votes.tie_breakers))
    for row in range(len(votes.list_starts) - 1):
        first, n = votes.list_starts[row], votes.list_starts[row + 1] - votes.list_starts[row]
        potential, psi, weight = np.zeros(n), np.empty(n), np.empty(n)
        kept = np.zeros((n, n) if n <= MAX_KEPT else (0, 0))
        voters = slice(votes.voter_starts[row], votes.voter_starts[row + 1])
        whole, onwards = by_voter.starts[voters], by_voter.starts[voters].copy()
        for i in range(n):
            for vote in range(votes.vote_starts[first + i], votes.vote_starts[first + i + 1]):
                onwards[votes.voter_of_vote[vote]] += 1  # past i, so that each pair is met once
            _preference_row(votes, by_voter, onwards, row, i, signs, psi, weight)
            for j in range(i + 1, n):
                potential[i], potential[j] = potential[i] + psi[j], potential[j] - psi[j]
                if len(kept):
                    kept[i, j], kept[j, i] = psi[j], -psi[j]
        for left in range(n, max(n - wanted, 0), -1):
            highest = potential.max()
            top, best_draw = n - 1, -1.0
            for i in range(n):
                if potential[i] >= highest - 1e-9 and votes.tie_breakers[first + i] > best_draw:
                    top, best_draw = i, votes.tie_breakers[first + i]
            scores[first + top], potential[top] = left, -np.inf
            if not len(kept):
                _preference_row(votes, by_voter, whole, row, top, signs, psi, weight)
            for j in range(n):
                potential[j] += kept[top, j] if len(kept) else psi[j]
    return scores


@kernel
def walk_scores(votes: Votes, by_voter: Rows, signs: bool, jumps: NDArray, alpha: float) -> NDArray:
    """The stationary distribution, by power iteration."""
    scores = np.empty(len(votes.tie_breakers))
    for row in range(len(votes.list_starts) - 1):
        first, n = votes.list_starts[row], votes.list_starts[row + 1] - votes.list_starts[row]
        step, weight = np.empty((n, n)), np.empty(n)
        whole = by_voter.starts[votes.voter_starts[row] :]
        jump = jumps[first : first + n] / jumps[first : first + n].sum()
        for i in range(n):
            _preference_row(votes, by_voter, whole, row, i, signs, step[i], weight)
            moves = np.exp(step[i].min() - step[i])  # psi[j, i] = -psi[i, j]
            step[i] = alpha * moves / moves.sum() + (1 - alpha) * jump
        share = jump
        for _ in range(1000):
            before, share = share, share @ step
            if np.abs(share - before).sum() < 1e-13:
                break
        scores[first : first + n] = share
    return scores


@kernel
def schulze_scores(votes: Votes, by_voter: Rows) -> NDArray:
    """How many others each candidate beats by the strength of the strongest path."""
    scores = np.zeros(len(votes.tie_breakers))
    for row in range(len(votes.list_starts) - 1):
        first, n = votes.list_starts[row], votes.list_starts[row + 1] - votes.list_starts[row]
        wins = np.zeros((n, n), np.int32)
        for voter in range(votes.voter_starts[row], votes.voter_starts[row + 1]):
            for a in range(by_voter.starts[voter], by_voter.starts[voter + 1]):
                for b in range(by_voter.starts[voter], by_voter.starts[voter + 1]):
                    prefers = by_voter.values[a] > by_voter.values[b]
                    wins[by_voter.columns[a], by_voter.columns[b]] += prefers
        path = wins * (wins > wins.T)
        for via in range(n):
            for i in range(n):
                to_via = path[i, via]
                for j in range(n):
                    path[i, j] = max(path[i, j], min(to_via, path[via, j]))
        for i in range(n):
            scores[first + i] = (path[i] > path[:, i]).sum()
    return scores
