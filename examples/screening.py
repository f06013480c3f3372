"""Screen for a rare class with a proven recall, and see what that costs in false alarms.

The data are scikit-learn's handwritten digits, and the task is to find the eights: one in ten.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_pacbayes import CertifiedThresholdClassifier, TargetNotMetError, ThresholdDisplay

images, digits = load_digits(return_X_y=True)
labels = np.where(digits == 8, "eight", "other")
X, X_test, y, y_test = train_test_split(images, labels, random_state=0)

pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
screen = CertifiedThresholdClassifier(
    pipeline, target={"recall": 0.85}, pos_label="eight", certify_size=0.5, random_state=0
).fit(X, y)
print(screen.certificate_)

print(f"\nThe certificate never saw the {len(y_test)} test rows. On them:\n")
print(f"{'':<24}{'recall':>8}{'specificity':>13}")
for name, model in [("threshold of one half", screen.estimator_), ("certified threshold", screen)]:
    is_right = model.predict(X_test) == y_test
    recall, specificity = (is_right[y_test == label].mean() for label in ("eight", "other"))
    print(f"{name:<24}{recall:>8.3f}{specificity:>13.3f}")

ThresholdDisplay.from_estimator(screen).figure_.savefig("screening.png", dpi=120)
print("\nThe trade-off is drawn in screening.png.")

try:  # a fit that fails leaves the earlier one in place
    screen.set_params(target={"recall": 0.99}).fit(X, y)
except TargetNotMetError as error:
    print(f"\nA recall of 99% is more than these rows can prove:\n{error}")
