"""Eisner's algorithm on many padded sentences at once: the best projective tree with one root.

A *complete* span holds a head at one end and all its descendants on that side. An *open* span holds
an arc between its ends and everything under it. Charts are (side, width, token, sentence), so that
all spans of one width, in all sentences, take a few operations on slices.
"""

import numpy as np

from ..._validation import Array

_LEFT, _RIGHT = 0, 1


def _fill_charts(arcs: Array) -> tuple[Array, Array]:
    """Return the best scores of the complete and the open spans, by the token at their head."""
    n_tokens, _, n_sentences = arcs.shape
    complete, by_far_end, open_ = np.zeros((3, 2, n_tokens, n_tokens, n_sentences))
    for width in range(1, n_tokens):
        starts, ends = slice(n_tokens - width), slice(width, None)
        up_to, down_from = slice(1, width + 1), slice(width - 1, None, -1)
        under = (complete[_RIGHT, :width, starts] + complete[_LEFT, down_from, ends]).max(axis=0)
        for side, heads, far, offset in (
            (_RIGHT, starts, ends, width),
            (_LEFT, ends, starts, -width),
        ):
            open_[side, width, heads] = under + arcs.diagonal(offset).T
            best = (open_[side, up_to, heads] + by_far_end[side, down_from, far]).max(axis=0)
            complete[side, width, heads] = by_far_end[side, width, far] = best
    return complete, open_


def best_trees(scores: Array, lengths: Array) -> Array:
    """Return heads as in CoNLL-U, as (token, sentence); those in the padding mean nothing.

    `scores` is (head, dependent, sentence). Head 0 is the root, and head i + 1 is token i.
    """
    complete, open_ = _fill_charts(scores[1:])
    n_tokens = scores.shape[1]
    tokens, sentence = np.arange(n_tokens)[:, None], np.arange(len(lengths))
    n_after = lengths - 1 - tokens
    whole = complete[_LEFT, tokens, tokens, sentence] + complete[_RIGHT, n_after, tokens, sentence]
    root = np.where(n_after >= 0, scores[0] + whole, -np.inf).argmax(axis=0)

    # Take apart the complete spans of all sentences together, one level of the trees a round.
    heads = np.zeros((n_tokens, len(lengths)), dtype=np.intp)
    spans = np.hstack(
        [
            [sentence, root, np.full_like(root, _LEFT), root],
            [sentence, root, np.full_like(root, _RIGHT), lengths - 1 - root],
        ]
    )
    while (spans := spans[:, spans[3] > 0]).size:
        sentence, head, side, width = spans
        sign, offsets = 2 * side - 1, tokens[: width.max()]

        # Offsets past a span's width repeat its last one, which argmax never prefers.
        reach = np.minimum(offsets + 1, width)
        beyond = complete[side, width - reach, head + sign * reach, sentence]
        reach = (open_[side, reach, head, sentence] + beyond).argmax(axis=0) + 1
        dependent = head + sign * reach
        heads[dependent, sentence] = head + 1

        near = np.minimum(offsets, reach - 1)
        facing = complete[1 - side, reach - 1 - near, dependent, sentence]
        near = (complete[side, near, head, sentence] + facing).argmax(axis=0)
        spans = np.hstack(
            [
                [sentence, head, side, near],
                [sentence, dependent, 1 - side, reach - 1 - near],
                [sentence, dependent, side, width - reach],
            ]
        )
    return heads
