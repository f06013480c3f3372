"""Fit scikit-learn's breast-cancer data, and print guarantees beside the test errors."""

import math

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_pacbayes import CertifiedClassifier, GibbsClassifier

data = load_breast_cancer()
labels = data.target_names[data.target]
X, X_test, y, y_test = train_test_split(data.data, labels, random_state=0)

logistic = make_pipeline(StandardScaler(), LogisticRegression())
models = {
    "CertifiedClassifier(logistic)": CertifiedClassifier(logistic),
    'GibbsClassifier(prior="informed")': GibbsClassifier(prior="informed"),
    'GibbsClassifier(predictor="separator")': GibbsClassifier(predictor="separator"),
    "GibbsClassifier()": GibbsClassifier(),
}

print(f"Each model is fitted and certified on {len(y)} rows, then tested on {len(y_test)} others.")
print(f"\n{'model':<40}{'test error':>11}{'guarantee':>11}")
for name, model in models.items():
    model.set_params(random_state=0).fit(X, y)
    ceiling = math.ceil(1000 * model.certificate_.risk_bound) / 1000
    print(f"{name:<40}{1 - model.score(X_test, y_test):>11.1%}{ceiling:>11.1%}")

print("""
A guarantee is a ceiling on the long-run error, with 95% confidence; a small test set can reach it
by chance. GibbsClassifier's are looser, as they come from the very rows that it learns from.""")
print("\nThe first model's statement, from print(model.certificate_), begins:\n")
statement = str(models["CertifiedClassifier(logistic)"].certificate_)
print(statement.partition("\n\nAll of this assumes")[0])
print("\nIt ends with its assumptions. The specialists' table is model.certificate_.details().")
