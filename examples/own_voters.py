"""Weight and certify voters of your own: here decision trees that tell odd digits from even."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from sklearn_pacbayes import certify_losses

X, digits = load_digits(return_X_y=True)
y = np.where(digits % 2, "odd", "even")
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0)

# The voters must never see the rows that certify them.
X_fit, X_certify, y_fit, y_certify = train_test_split(X, y, test_size=0.5, random_state=0)
trees = [
    DecisionTreeClassifier(max_depth=depth, max_features=0.3, random_state=seed).fit(X_fit, y_fit)
    for depth in (1, 3, 6, 12)
    for seed in range(25)
]


def mistakes(X, y):
    """Return a table with one row for each sample and one column for each tree."""
    return np.column_stack([tree.predict(X) != y for tree in trees])


posterior = certify_losses(mistakes(X_certify, y_certify), y=y_certify)
certificate = posterior.certificate
print(certificate)

test_mistakes = mistakes(X_test, y_test)
weight_that_errs = test_mistakes @ posterior.weights
best_tree = certificate.evidence.separator_index
# No predict is involved, so risk_bound is None: each way of using the trees has its own bound.
print(f"\n{'predictor':<25}{'test error':>11}{'guarantee':>11}")
for name, wrong, bound in [
    ("weighted vote", weight_that_errs >= 0.5, certificate.vote_risk_bound),
    ("tree drawn by weight", weight_that_errs, certificate.gibbs_risk_bound),
    ("best tree", test_mistakes[:, best_tree], certificate.separator_risk_bound),
]:
    print(f"{name:<25}{wrong.mean():>11.4f}{bound:>11.4f}")
print(f"\nTest error of a tree drawn without the weights: {test_mistakes.mean():.4f}")
