"""How picker.pickle was written, by the commit that added it. Never rerun it."""

import json
import pickle
from operator import itemgetter
from pathlib import Path

import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from sklearn_pacbayes import GibbsClassifier

HERE = Path(__file__).parent
training = json.loads((HERE / "record.json").read_text())["training"]
# scikit-learn records no integer names, so only the sketch of the rows knows them.
picker = FunctionTransformer(itemgetter([0, 1, 2]))
model = GibbsClassifier(transformer=picker, n_separators=32, random_state=0)
model.fit(pd.DataFrame(training["X"]), training["two"])
(HERE / "picker.pickle").write_bytes(pickle.dumps(model))
