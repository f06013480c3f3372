"""Work for a second core while the pilot runs: the islands replay the stages it has written."""

import numpy as np

from .._validation import Array
from .landscape import Checkpoint, Landscape
from .smc import Island, Plan, run_island


class HeadStarts:
    """Islands that have replayed the likely beginning of the plan.

    The pilot never sees them, and one is used only if the plan does begin with its stages. So an
    island is the same function of its seed and the plan, however far it got.
    """

    def __init__(self, seeds: list[np.random.SeedSequence], size: int) -> None:
        self.seeds, self.size = seeds, size
        self.likely_plan: Plan = ()
        self._islands: list[Island | None] = [None] * len(seeds)

    def of(self, index: int, plan: Plan) -> Island | None:
        island = self._islands[index]
        return island if island and island.plan == plan[: len(island.plan)] else None

    def advance(
        self, landscape: Landscape, centre: Array, index: int, checkpoint: Checkpoint
    ) -> None:
        """Take one island one stage further."""
        plan = self.likely_plan
        island = self.of(index, plan)
        plan = plan[: len(island.plan) + 1 if island else 1]
        self._islands[index] = run_island(
            landscape, centre, plan, self.size, self.seeds[index], island, checkpoint
        )
