"""Print, for pip, the least version that pyproject.toml allows of each dependency."""

import tomllib
from pathlib import Path

# scikit-learn 1.6 cannot select the columns of later polars frames.
COMPANIONS = ["polars<1.18"]

if __name__ == "__main__":
    text = (Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["plot"], *extras["cli"], *extras["dask"]]
    print(*(requirement.replace(">=", "==") for requirement in declared), *COMPANIONS)
