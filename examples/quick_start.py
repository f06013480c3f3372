"""Fit scikit-learn's breast-cancer data, and print the certificate beside the test error."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_pacbayes import GibbsClassifier

data = load_breast_cancer()
labels = data.target_names[data.target]
X, X_test, y, y_test = train_test_split(data.data, labels, random_state=0)

default = GibbsClassifier(random_state=0).fit(X, y)
informed = GibbsClassifier(prior="informed", random_state=0).fit(X, y)

print(default.certificate_)
print(f"\nThe certificate never saw the {len(y_test)} test rows. On them:\n")
print(f"{'prior':<11}{'method':<25}{'test error':>11}{'guarantee':>11}")
for model in default, informed:
    certificate = model.certificate_
    separator_error = 1 - model.best_separator_.score(X_test, y_test)
    for method, error, bound in [
        ("predict", 1 - model.score(X_test, y_test), certificate.vote_risk_bound),
        ("sample_predictions", model.gibbs_risk(X_test, y_test), certificate.gibbs_risk_bound),
        ("best_separator_.predict", separator_error, certificate.separator_risk_bound),
    ]:
        print(f"{model.prior:<11}{method:<25}{error:>11.4f}{bound:>11.4f}")
