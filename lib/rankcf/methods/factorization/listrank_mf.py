"""ListRank-MF (Shi, Larson and Hanjalic, 2010), from second-hand descriptions."""

import numpy as np

from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.list_loss import ListLossModel
from rankcf.methods.settings import NonNegative, Span


class ListRankMF(ListLossModel):
    """loss = cross-entropy from softmax(ratings) to softmax(sigmoid(scores)), over rated items.

    Settings, besides the shared ones of training:
        by_length: weigh each user's loss by their number of ratings.
        sharpness: multiplies the sigmoid. At the published 1, the model can make one item at
            most e times as likely as another, while ratings of 1 to 5 ask for e^4.
    """

    name = "listrank-mf"
    PUBLISHED = {
        "factors": 5,
        "item_bias": False,
        "penalty": 0.03,  # chosen on validation data
        "passes": 100,
        "by_length": False,
        "sharpness": 1.0,
    }
    SEARCH = {"factors": Span(4, 32), "penalty": Span(2, 50)}

    penalty: NonNegative = 8.0
    by_length: bool = True
    sharpness: NonNegative = 4.0

    def _loss_gradient(self, rated: Rows, scores: Floats, turn: int) -> Floats:
        squashed = 0.5 + 0.5 * np.tanh(scores / 2)
        error = _softmax(rated, self.sharpness * squashed) - _softmax(rated, rated.values)
        weight = np.repeat(rated.lengths, rated.lengths) if self.by_length else 1
        return weight * error * self.sharpness * squashed * (1 - squashed)


def _softmax(rows: Rows, values: Floats) -> Floats:
    strengths = np.exp(values - rows.maxima(values))
    return strengths / np.repeat(rows.sums(strengths), rows.lengths)
