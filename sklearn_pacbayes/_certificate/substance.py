"""What a certificate holds, apart from the ways of reading, printing and storing it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .._common.parameters import RULES, require
from .evidence import Evidence, Inputs
from .provenance import Provenance
from .records import Bound, Guarantee, ReadOnlyDict


@dataclass(frozen=True, kw_only=True)
class Substance(Inputs):
    assumptions: tuple[str, ...]
    evidence: Evidence
    choices: tuple[tuple[int, str], ...] = ()
    n_repeated_samples: int | None = None
    # Certificates are equal when they claim the same on the same grounds, wherever they arose.
    provenance: Provenance | None = field(default=None, compare=False)
    wrapper: str | None = field(default=None, compare=False)
    bounds: Mapping[str, Bound] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        require(RULES["delta"].is_met(self.delta), "delta", self.delta, RULES["delta"].text)
        require(self.n_candidates >= 1, "n_candidates", self.n_candidates, "1 or more")
        object.__setattr__(self, "delta", float(self.delta))
        object.__setattr__(self, "assumptions", tuple(self.assumptions))
        object.__setattr__(self, "choices", tuple(map(tuple, self.choices)))
        object.__setattr__(self, "bounds", ReadOnlyDict(self.evidence.bounds(self)))

    @cached_property
    def guarantees(self) -> tuple[Guarantee, ...]:
        """Every guarantee."""
        return tuple(self.evidence.guarantees(self, self.bounds))

    @property
    def unit(self) -> str:
        """What was drawn independently: "row", "group" or "example"."""
        return self.evidence.unit
