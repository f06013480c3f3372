"""Rank the candidates of a grid search on a test set, and see which differences are proven.

The data are scikit-learn's handwritten digits, and the task is to tell odd from even.
"""

from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_pacbayes import GibbsClassifier, RankingDisplay, rank_models

images, digits = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(images, digits % 2, test_size=0.6, random_state=0)

pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
grid = [
    {"model": [SVC()], "model__C": [0.1, 1, 10]},
    {"model": [KNeighborsClassifier(), LogisticRegression()]},
    {"model": [GibbsClassifier(random_state=0), DecisionTreeClassifier(random_state=0)]},
]
search = GridSearchCV(pipeline, grid, cv=2, refit=False).fit(X, y)

# The test rows played no part in the search, so any of its candidates may be ranked on them.
is_right = {}
for settings in search.cv_results_["params"]:
    model = clone(pipeline).set_params(**clone(settings, safe=False)).fit(X, y)
    name = type(model[-1]).__name__
    name += f"(C={settings['model__C']})" if "model__C" in settings else ""
    is_right[name] = model.predict(X_test) == y_test
print(f"The search picked {list(is_right)[search.best_index_]}.\n")

ranking = rank_models(is_right)
print(ranking)

RankingDisplay.from_ranking(ranking).figure_.savefig("leaderboard.png", dpi=120)
print("\nThe ranking is drawn in leaderboard.png.")
