"""What users pickled with a release opens in this one."""

import lzma
import pickle

import pytest

import crapsim
from tests.helpers import DATA

STORED = {
    f"{release} {name}": entry
    for release in ("1.0.0", "1.1.0", "1.2.0")
    for name, entry in pickle.loads(
        lzma.decompress((DATA / f"every-result-{release}.pickle.xz").read_bytes())
    ).items()
}


def figures(data, like):
    """Keep the keys that a release had. Intervals are left out, since some were corrected."""
    if isinstance(like, dict):
        kept = {"value"} if "stderr" in like else like
        return {key: figures(data[key], like[key]) for key in kept}
    if isinstance(like, list):
        return [figures(*pair) for pair in zip(data, like, strict=True)]
    return data


@pytest.mark.parametrize("name", STORED)
def test_every_kind_of_result_opens_whole_and_replays(name):
    stored = STORED[name]
    result = pickle.loads(stored["pickle"])
    assert repr(result) and repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert isinstance(str(result), str)
    if data := stored.get("data"):
        assert figures(result.to_dict(), data) == figures(data, data)
    if replays := stored["replays"]:
        runs = result.strategies if isinstance(result, crapsim.Comparison) else [result]
        assert figures([run.replay(1).to_dict() for run in runs], replays) == replays
