"""How the samples in this folder were written, by the code of commit 17d44b5. Never rerun it."""

import dataclasses
import functools
import json
import pickle
from pathlib import Path

import joblib
import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import sklearn_pacbayes as pb
from sklearn_pacbayes.structured import ChainDecoder, StructuredGibbsClassifier, TreeDecoder

HERE = Path(__file__).parent
assert not hasattr(pb.Certificate, "risk_bound"), "this is not the code of format 1"

rng = np.random.default_rng(0)
X = rng.standard_normal((240, 3)).round(3)
y = np.array(["a", "b", "c"])[(X + 0.3 * rng.standard_normal(X.shape)).argmax(axis=1)]
X, X_new, y, y_new = X[:160], X[160:], y[:160], y[160:]
words = [rng.choice(["the", "dog", "runs"], size=rng.integers(1, 4)).tolist() for _ in range(60)]
sentences = [[{"word": word} for word in sentence] for sentence in words]
tags = [[word[0].upper() for word in sentence] for sentence in words]
heads = [list(range(len(sentence))) for sentence in words]


def gibbs(**parameters):
    return pb.GibbsClassifier(n_separators=8, random_state=0, **parameters)


classifiers = {
    "gibbs": gibbs().fit(X, y),
    "gibbs_informed": gibbs(prior="informed", class_weight="balanced").fit(X, y),
    "gibbs_sparse": gibbs().fit(sparse.csr_array(X), y),
    "gibbs_transformer": gibbs(sampler="pool", transformer=PolynomialFeatures()).fit(X, y),
    "pipeline": make_pipeline(StandardScaler(), gibbs()).fit(X, y),
    "search": GridSearchCV(
        gibbs(), {"gamma": [20, 80]}, scoring=pb.make_certificate_scorer("gibbs"), cv=2
    ).fit(X, y),
}
taggers = {
    "chain": StructuredGibbsClassifier(ChainDecoder(), random_state=0).fit(sentences, tags),
    "tree": StructuredGibbsClassifier(TreeDecoder(), random_state=0).fit(sentences, heads),
}
model = classifiers["gibbs"]
finite = pb.certify_losses(rng.random((160, 5)) < 0.2, y=y)
holdouts = {
    "holdout": pb.holdout_bound(LogisticRegression().fit(X, y), X_new, y_new, delta=0.1),
    "holdout_structured": pb.holdout_bound(taggers["chain"], sentences[:30], tags[:30]),
}
certificates = {
    **{name: pb.get_certificate(fitted) for name, fitted in (classifiers | taggers).items()},
    "finite": finite.certificate,
    "fractional": pb.certify_losses(rng.random((160, 5))).certificate,
}
objects = {
    **classifiers,
    **taggers,
    **holdouts,
    "unfitted": gibbs(prior="informed"),
    "unfitted_structured": StructuredGibbsClassifier(TreeDecoder(max_length=9)),
    "best_separator": model.best_separator_,
    "scorer": pb.make_certificate_scorer(),
    "finite": finite,
    "display": pb.BoundPathDisplay(model.path_, gamma=model.gamma_, criterion="oneto"),
    "bound": model.certificate_.bounds["kl"],
    "boltzmann_evidence": model.certificate_.evidence,
    "gaussian_evidence": taggers["chain"].certificate_.evidence,
    "certificate": model.certificate_,
    "functions": [
        *(pb.get_certificate, pb.make_certificate_scorer, pb.certify_losses, pb.holdout_bound),
        *(pb.datasets.make_two_circles, functools.partial(pb.bounds.kl, delta=0.05)),
    ],
}
for name, stored in objects.items():
    (HERE / f"{name}.pickle").write_bytes(pickle.dumps(stored))
joblib.dump(model, HERE / "gibbs.joblib")

record = {
    "data": {
        **{"X": X.tolist(), "y": y.tolist(), "X_new": X_new.tolist()},
        **{"sentences": sentences, "chain": tags, "tree": heads},
    },
    "predictions": {
        **{name: fitted.predict(X_new).tolist() for name, fitted in classifiers.items()},
        **{name: fitted.predict(sentences) for name, fitted in taggers.items()},
        "best_separator": model.best_separator_.predict(X_new).tolist(),
    },
    "certificates": {name: certificate.to_dict() for name, certificate in certificates.items()},
    "class_bounds": {
        name: [dict(each.class_vote_risk_bounds), dict(each.class_gibbs_risk_bounds)]
        for name, each in certificates.items()
    },
    "holdouts": {name: dataclasses.asdict(result) for name, result in holdouts.items()},
}
(HERE / "record.json").write_text(json.dumps(record) + "\n")
