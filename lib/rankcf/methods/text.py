"""Items as the words that describe them."""

from typing import Any

import numpy as np
from scipy import sparse

from rankcf.data.ratings import Ratings


def item_words(ratings: Ratings) -> Any:
    """The catalogue, and a last empty row, by words: TF-IDF, in rows of length 1 or 0."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    ids = ratings.catalogue.values.cast(str)
    pairs = ((ratings.titles.get(one, ""), ratings.descriptions.get(one, "")) for one in ids)
    texts = [*(more if title in more else f"{title} {more}" for title, more in pairs), ""]
    vectorizer = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True, dtype=np.float32)
    try:
        return sparse.csr_array(vectorizer.fit_transform(texts))
    except ValueError:  # there is not one word
        return sparse.csr_array((len(texts), 1), dtype=np.float32)
