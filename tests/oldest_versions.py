"""Print, for pip, the least version that pyproject.toml allows of each dependency."""

import tomllib
from pathlib import Path

# scikit-learn 1.6 cannot select the columns of later polars frames, and later Arrow needs NumPy 2.
COMPANIONS = ["polars<1.18", "pyarrow<21"]

if __name__ == "__main__":
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["plot"], *extras["dask"]]
    print(*(requirement.replace(">=", "==") for requirement in declared), *COMPANIONS)
