"""Tests of the dice. Each gives a p-value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.significance import pearson
from crapsim._table.dice.streams import (
    FACE_OF_BYTE,
    PAIR_OF_BYTE,
    TRIPLE_OF_BYTE,
    Purpose,
    Stream,
    as_array,
    bulk,
    stream_key,
)

_PIECE = 2**21


def _evenness(counts: NDArray[Any]) -> float:
    return pearson(counts, counts.mean(), len(counts) - 1)


def _cells(faces: NDArray[np.uint8]) -> NDArray[Any]:
    """Count rows of faces by outcome."""
    outcome = np.zeros(len(faces), np.int16)
    for column in faces.T:
        outcome = 6 * outcome + column - 1
    return np.bincount(outcome, minlength=6 ** faces.shape[1])


def _lanes(stream: Stream) -> NDArray[np.uint8]:
    """Pair the rolls that two neighbouring lanes get from one word."""
    faces = as_array(PAIR_OF_BYTE).take(stream.take(_PIECE // 4), axis=0).reshape(-1, 4)
    return faces[(faces[:, 0] > 0) & (faces[:, 2] > 0)]


def dice_p_values(seed: int, rolls: int) -> dict[str, float]:
    first = Stream(stream_key(seed, Purpose.ROLL), 0)
    counts: dict[str, Any] = {}
    for _ in range(0, rolls, _PIECE):
        pairs = bulk(first, _PIECE, PAIR_OF_BYTE)
        samples = {
            "faces": pairs.reshape(-1, 1),
            "pairs": pairs,
            "one die": bulk(first, _PIECE // 2, FACE_OF_BYTE),
            "three dice": bulk(first, _PIECE // 2, TRIPLE_OF_BYTE),
            "one roll and the next": pairs.reshape(-1, 4),
            "neighbouring lanes": _lanes(first),
        }
        counts = {name: counts.get(name, 0) + _cells(faces) for name, faces in samples.items()}
    for name, twins in ("streams", ((seed, 1), (seed, 2))), ("seeds", ((seed, 3), (seed + 1, 3))):
        streams = [Stream(stream_key(its_seed, Purpose.ROLL), index) for its_seed, index in twins]
        counts[f"neighbouring {name}"] = _cells(
            np.hstack([bulk(stream, _PIECE, PAIR_OF_BYTE) for stream in streams])
        )
    return {name: _evenness(cells) for name, cells in counts.items()}
