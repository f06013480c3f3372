"""Read handwritten digits with a proven error of 2%, and pass the doubtful ones to a person."""

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from sklearn_pacbayes import CertifiedSelectiveClassifier, ThresholdDisplay

images, digits = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(images / 16, digits, random_state=0)

triage = CertifiedSelectiveClassifier(LogisticRegression(), max_error=0.02, random_state=0)
print(triage.fit(X, y).certificate_)

is_answered, is_wrong = triage.answers(X_test), triage.predict(X_test) != y_test
print(f"\nThe certificate never saw the {len(y_test)} test rows. On them:\n")
print(f"{'':<20}{'share':>7}{'error':>7}")
for name, rows in [("answered", is_answered), ("passed to a person", ~is_answered)]:
    print(f"{name:<20}{rows.mean():>7.3f}{is_wrong[rows].mean():>7.3f}")

ThresholdDisplay.from_estimator(triage).figure_.savefig("triage.png", dpi=120)
print("\nThe trade-off is drawn in triage.png.")
