"""Results as a Markdown table and as CSV, under benchmarks/results."""

from pathlib import Path

RESULTS = Path(__file__).parent / "results"


def markdown(table):
    def cell(value):
        if isinstance(value, float):
            return "" if value != value else f"{value:.4f}"
        return str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows)


def publish(name, table):
    """Print a data frame, and write it as `name`.md and `name`.csv."""
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False)
    (RESULTS / f"{name}.md").write_text(markdown(table) + "\n", encoding="utf-8")
    print(f"\n{name} (also in benchmarks/results)\n\n{markdown(table)}", flush=True)
