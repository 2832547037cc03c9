"""The neighbours' ratings of each user's candidates, and the simplest way to combine them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Offsets, Positions, Rows

CROWD = -1  # the voter who stands for everyone, and gives each item its mean rating


class Votes(NamedTuple):
    """The votes for a block of users. Voters are numbered from 0 within each user."""

    list_starts: Offsets  # by user, into the candidates
    tie_breakers: Floats  # by candidate
    vote_starts: Offsets  # by candidate, into the votes
    voter_of_vote: Positions
    ratings: Floats  # by vote
    voter_starts: Offsets  # by user, into the voters
    voters: Positions  # a training user, or CROWD
    weights: Floats  # by voter

    def dense(self) -> Floats:
        """The first user's votes as voters by candidates, with NaN for no vote."""
        votes = Rows(self.vote_starts, self.voter_of_vote, self.ratings).span(
            0, self.list_starts[1]
        )
        table = np.full((self.voter_starts[1], votes.n_rows), np.nan)
        table[votes.columns, votes.row_of_entry()] = votes.values
        return table


def collect_votes(
    neighbors: Rows, candidates: Rows, by_item: Rows, n_users: int, crowd: Floats, prior: float
) -> Votes:
    """Look the candidates' raters up among the neighbours; the crowd joins if `prior` is set."""
    if prior:
        before = neighbors.starts[:-1]
        neighbors = Rows(
            neighbors.starts + np.arange(neighbors.n_rows + 1),
            np.insert(neighbors.columns, before, CROWD),
            np.insert(neighbors.values, before, prior),
        )
    votes = _votes(neighbors, candidates, by_item, n_users, crowd, prior > 0)
    return Votes(candidates.starts, candidates.values, *votes, *neighbors)


@kernel
def _votes(
    neighbors: Rows, candidates: Rows, by_item: Rows, n_users: int, crowd: NDArray, with_crowd: bool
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
        for voter in range(with_crowd, len(voters)):
            number[voters[voter]] = voter
        for candidate in range(candidates.starts[row], candidates.starts[row + 1]):
            item = candidates.columns[candidate]
            if with_crowd:
                voter_of_vote[n], ratings[n] = 0, crowd[item]
                n += 1
            n_hits = np.uint64(0)
            for entry in range(rater_starts[item], rater_starts[item + 1]):
                hits[n_hits] = entry
                n_hits += np.uint64(number[np.uint32(raters[np.uint64(entry)])] >= 0)
            for hit in range(n_hits):
                voter_of_vote[n], ratings[n] = number[raters[hits[hit]]], by_item.values[hits[hit]]
                n += 1
            starts[candidate + 1] = n
        for voter in range(with_crowd, len(voters)):
            number[voters[voter]] = -1
    return starts, voter_of_vote[:n], ratings[:n]


@kernel
def predicted_ratings(votes: Votes, voter_means: NDArray, own_means: NDArray) -> NDArray:
    """Own mean plus the weighted mean of the voters' centred ratings."""
    scores = np.empty(len(votes.tie_breakers))
    for row in range(len(own_means)):
        for candidate in range(votes.list_starts[row], votes.list_starts[row + 1]):
            total = weight = 0.0
            for vote in range(votes.vote_starts[candidate], votes.vote_starts[candidate + 1]):
                voter = votes.voter_starts[row] + votes.voter_of_vote[vote]
                total += votes.weights[voter] * (votes.ratings[vote] - voter_means[voter])
                weight += votes.weights[voter]
            scores[candidate] = own_means[row] + (total / weight if weight > 0 else 0.0)
    return scores


@kernel
def votes_by_voter(votes: Votes) -> tuple[NDArray, NDArray, NDArray]:
    """The same votes as rows by voter: starts, candidates (from 0 within each user), ratings."""
    starts = np.zeros(len(votes.voters) + 2, np.int64)
    candidates, ratings = np.empty(len(votes.ratings), np.int32), np.empty(len(votes.ratings))
    for filling in (False, True):
        for row in range(len(votes.list_starts) - 1):
            first = votes.list_starts[row]
            for candidate in range(first, votes.list_starts[row + 1]):
                for vote in range(votes.vote_starts[candidate], votes.vote_starts[candidate + 1]):
                    voter = votes.voter_starts[row] + votes.voter_of_vote[vote]
                    if filling:
                        at = starts[voter + 1]
                        candidates[at], ratings[at] = candidate - first, votes.ratings[vote]
                    starts[voter + 2 - filling] += 1
        for voter in range(1, 0 if filling else len(starts)):
            starts[voter] += starts[voter - 1]
    return starts[:-1], candidates, ratings
