"""ListCF's order: descent on the cross-entropy to each voter's top-k distribution."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.data.rows import Rows
from rankcf.methods.neighbors.ordering.votes import Votes

START, FLOOR, TOLERANCE = np.e**3, np.e, 1e-4
TINY = 1e-100


@inner_kernel
def _targets(
    by_voter: Rows, first: int, stop: int, n: int, k: int
) -> tuple[NDArray, NDArray, NDArray]:
    """(voter, prefix, probability) for each k-prefix of each voter's rated candidates.

    A prefix is numbered by reading its candidates as digits in base n.
    """
    capacity = 0
    for voter in range(first, stop):
        capacity += (by_voter.starts[voter + 1] - by_voter.starts[voter]) ** k
    voters, prefixes = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    chances, strength, count = np.empty(capacity), np.empty(n), 0
    for voter in range(first, stop):
        start, m = by_voter.starts[voter], by_voter.starts[voter + 1] - by_voter.starts[voter]
        if m < max(k, 2):  # no prefix of this length, or only one, which says nothing
            continue
        top, total = -np.inf, 0.0
        for a in range(m):
            top = max(top, by_voter.values[start + a])
        for a in range(m):
            strength[a] = np.exp(by_voter.values[start + a] - top)
            total += strength[a]
        for a in range(m):
            for b in range(m if k > 1 else 1):
                for c in range(m if k > 2 else 1):
                    if (k > 1 and b == a) or (k > 2 and (c == a or c == b)):  # noqa: SIM109
                        continue
                    prefix, chance = np.int64(by_voter.columns[start + a]), strength[a] / total
                    if k > 1:
                        prefix = prefix * n + by_voter.columns[start + b]
                        chance *= strength[b] / (total - strength[a])
                    if k > 2:
                        prefix = prefix * n + by_voter.columns[start + c]
                        chance *= strength[c] / (total - strength[a] - strength[b])
                    voters[count], prefixes[count], chances[count] = voter - first, prefix, chance
                    count += 1
    return voters[:count], prefixes[:count], chances[:count]


@kernel
def descend(
    votes: Votes, by_voter: Rows, row: int, k: int, step: float, steps: int, explained: int
) -> tuple[NDArray, NDArray]:
    """One user's candidates' shares, and each voter's part in the share of one candidate.

    A `step` of 0 gives each phi the step that would zero its own gradient. That is the classic
    minorise-maximise update for such models, which cannot overshoot.
    """
    n = votes.list_starts[row + 1] - votes.list_starts[row]
    first, stop = votes.voter_starts[row], votes.voter_starts[row + 1]
    k = max(min(k, n), 1)
    weights = votes.weights[first:stop]
    voters, prefixes, chances = _targets(by_voter, first, stop, n, k)
    phi, wanted, gradient = np.full(n**k, START), np.zeros(n**k), np.zeros(n**k)
    totals, pulls = np.empty(len(weights)), np.zeros(len(weights))
    for t in range(len(voters)):
        wanted[prefixes[t]] += weights[voters[t]] * chances[t]
    for _ in range(steps):
        totals[:] = 0
        for t in range(len(voters)):
            totals[voters[t]] += phi[prefixes[t]]
        for voter in range(len(weights)):
            totals[voter] = weights[voter] / max(totals[voter], TINY)
        for t in range(len(voters)):
            gradient[prefixes[t]] += totals[voters[t]]
        for t in range(len(voters) if explained >= 0 else 0):
            if prefixes[t] // n ** (k - 1) == explained:
                push = weights[voters[t]] * chances[t] / phi[prefixes[t]] - totals[voters[t]]
                pulls[voters[t]] += (step or phi[prefixes[t]] / gradient[prefixes[t]]) * push
        moved = 0.0
        for g in range(len(phi)):
            if step:
                after = max(phi[g] - step * (gradient[g] - wanted[g] / phi[g]), FLOOR)
            else:
                after = max(wanted[g] / gradient[g], TINY) if gradient[g] else phi[g]
            moved += (after - phi[g]) ** 2
            phi[g], gradient[g] = after, 0.0
        if moved <= TOLERANCE**2:
            break
    shares, total = np.zeros(n), 0.0
    for g in range(len(phi)):
        a, b, c = g // n ** (k - 1), g // n % n if k > 2 else -1, g % n if k > 1 else -2
        if a != b and a != c and b != c:  # numbers that repeat a candidate are no prefixes
            shares[a] += phi[g]
            total += phi[g]
    return shares / total, pulls / total


@kernel
def listwise_scores(votes: Votes, by_voter: Rows, k: int, step: float, steps: int) -> NDArray:
    """Each candidate's probability of first place."""
    scores = np.empty(len(votes.tie_breakers))
    for row in range(len(votes.list_starts) - 1):
        shares, _ = descend(votes, by_voter, row, k, step, steps, np.int64(-1))
        for a in range(len(shares)):
            scores[votes.list_starts[row] + a] = shares[a]
    return scores
