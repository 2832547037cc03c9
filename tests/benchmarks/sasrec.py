"""RecTools' SASRec, in an environment of its own, since it needs an older NumPy.

Usage: sasrec.py TRAIN.csv LISTS.csv N. Each user's rows in TRAIN are in order.
"""

import sys
import time

import pandas as pd
import pytorch_lightning as lightning
from rectools.dataset import Dataset
from rectools.models import SASRecModel

# Common settings for Amazon's reviews, cut to what two cores can train in about ten minutes.
SETTINGS = {"n_factors": 64, "n_blocks": 2, "n_heads": 2, "dropout_rate": 0.3, "lr": 0.003}
SETTINGS |= {"session_max_len": 10, "batch_size": 128, "loss": "softmax", "epochs": 20}

train, output, n = sys.argv[1:]
log = pd.read_csv(train).rename(columns={"user": "user_id", "item": "item_id"})
data = Dataset.construct(log.assign(weight=1, datetime=pd.to_datetime(log.index, unit="s")))
lightning.seed_everything(0)
start = time.perf_counter()
model = SASRecModel(**SETTINGS).fit(data)
lists = model.recommend(log["user_id"].unique(), data, int(n), filter_viewed=True)
lists = lists.rename(columns={"user_id": "user", "item_id": "item"})
lists.assign(seconds=time.perf_counter() - start).to_csv(output, index=False)
