"""The neighbours' ratings of each user's candidates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.training import Training

EVERYONE = -1  # the one more voter of the `prior`, who gives each item its mean rating


class Votes(NamedTuple):
    """The votes for a block of users. Voters are numbered from 0 within each user."""

    list_starts: Offsets  # by user, into the candidates
    tie_breakers: Floats  # by candidate
    vote_starts: Offsets  # by candidate, into the votes
    voter_of_vote: Positions
    ratings: Floats  # by vote
    voter_starts: Offsets  # by user, into the voters
    voters: Positions  # a training user, or EVERYONE
    weights: Floats  # by voter

    def by_voter(self) -> Rows:
        """The same votes as a row for each voter, with candidates from 0 within each user."""
        votes_of_user = np.diff(self.vote_starts[self.list_starts])
        voters = self.voter_of_vote + np.repeat(self.voter_starts[:-1], votes_of_user)
        shape = len(self.tie_breakers), len(self.voters)
        turned = sparse.csr_array((self.ratings, voters, self.vote_starts), shape).tocsc()
        candidates = turned.indices - np.repeat(self.list_starts[:-1], votes_of_user)
        return Rows(turned.indptr.astype(np.int64), candidates.astype(np.int32), turned.data)


def collect_votes(
    train: Training, neighbors: Rows, candidates: Rows, item_means: Floats, prior: float
) -> Votes:
    """Look the candidates' raters up among the neighbours; EVERYONE joins if `prior` is set."""
    if prior:
        before = neighbors.starts[:-1]
        neighbors = Rows(
            neighbors.starts + np.arange(neighbors.n_rows + 1),
            np.insert(neighbors.columns, before, EVERYONE),
            np.insert(neighbors.values, before, prior),
        )
    votes = _votes(neighbors, candidates, train.by_item, train.n_users, item_means, prior > 0)
    return Votes(candidates.starts, candidates.values, *votes, *neighbors)


@kernel
def _votes(
    neighbors: Rows,
    candidates: Rows,
    by_item: Rows,
    n_users: int,
    item_means: NDArray,
    has_prior: bool,
) -> tuple[NDArray, NDArray, NDArray]:
    raters, rater_starts = by_item.columns, by_item.starts
    capacity = 1
    for row in range(len(candidates.starts) - 1):
        n_voters = neighbors.starts[row + 1] - neighbors.starts[row]
        for item in candidates.columns[candidates.starts[row] : candidates.starts[row + 1]]:
            capacity += min(n_voters, rater_starts[item + 1] - rater_starts[item] + 1)
    starts = np.zeros(len(candidates.columns) + 1, np.int64)
    voter_of_vote, ratings = np.empty(capacity, np.int32), np.empty(capacity)
    number = np.full(n_users, -1, np.int32)
    hits = np.empty(n_users + 1, np.int64)
    n = 0
    for row in range(len(candidates.starts) - 1):
        voters = neighbors.columns[neighbors.starts[row] : neighbors.starts[row + 1]]
        for voter in range(has_prior, len(voters)):
            number[voters[voter]] = voter
        for candidate in range(candidates.starts[row], candidates.starts[row + 1]):
            item = candidates.columns[candidate]
            if has_prior:
                voter_of_vote[n], ratings[n] = 0, item_means[item]
                n += 1
            n_hits = np.uint64(0)
            for entry in range(rater_starts[item], rater_starts[item + 1]):
                hits[n_hits] = entry
                n_hits += np.uint64(number[np.uint32(raters[np.uint64(entry)])] >= 0)
            for hit in range(n_hits):
                voter_of_vote[n], ratings[n] = number[raters[hits[hit]]], by_item.values[hits[hit]]
                n += 1
            starts[candidate + 1] = n
        for voter in range(has_prior, len(voters)):
            number[voters[voter]] = -1
    return starts, voter_of_vote[:n], ratings[:n]
