"""The tag set of a chain: where it comes from, and whether true tags are spelt like it."""

from collections.abc import Collection, Hashable
from typing import Any, TypeGuard

from .._validation import Array
from .._validation.alerts import warn
from .decoders import ChainDecoder, Decoder
from .decoders._chain.decoder import as_tags
from .decoders._input import naming_example


def lacks_tags(decoder: Decoder) -> TypeGuard[ChainDecoder]:
    return isinstance(decoder, ChainDecoder) and decoder.tags is None


def tags_in(y: list[Any]) -> set[Hashable]:
    tags: set[Hashable] = set()
    for index, output in enumerate(y):
        with naming_example(index):
            tags.update(as_tags(output))
    return tags


def tags_of(y: list[Any], source: Array) -> list[Hashable]:
    """Return the tags of the examples at `source`, and warn of any that only the others have."""
    everyone = tags_in(y)
    tags = tags_in([y[index] for index in source])
    if missing := sorted(everyone - tags, key=repr):
        warn(
            f"{len(missing)} of the tags, such as {missing[0]!r}, occur in no prior example, so "
            "they will never be predicted; the certificate counts them as errors. To include "
            "them, pass the tags that your annotation scheme defines, as "
            "ChainDecoder(tags=...)."
        )
    return sorted(tags, key=repr)


def _some(tags: Collection[Hashable]) -> list[Hashable]:
    return sorted(tags, key=repr)[:3]


def check_same_type(true: set[Hashable], known: Collection[Hashable]) -> None:
    """Refuse integers against strings. A stray marker such as "?" is merely an unknown tag."""
    types, spellings = {isinstance(tag, str) for tag in known}, set(map(str, known))
    foreign = {tag for tag in true if isinstance(tag, str) not in types}
    twins = {tag for tag in true.difference(known) if str(tag) in spellings}
    if suspects := foreign if foreign == true else twins:
        raise ValueError(
            f"y holds tags such as {_some(suspects)}, but the model's are like {_some(known)}, "
            "and a string never equals an integer. Encode y as the model's tags are encoded."
        )


def check_tags_can_be_learnt(decoder: ChainDecoder, y: list[Any]) -> None:
    """Refuse true tags that are spelt otherwise than the decoder's."""
    known, true = decoder._tag_list(), tags_in(y)
    if true.isdisjoint(known):
        raise ValueError(
            f"y holds tags such as {_some(true)}, and none of the decoder's, which are like "
            f"{_some(known)}. Encode both alike."
        )
    check_same_type(true, known)
