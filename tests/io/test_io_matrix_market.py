"""`bench` on Matrix Market files, good and bad. test_matrix_market.c checks the values."""

import gzip

import pytest
import scipy.io
import scipy.sparse

BANNER = "%%MatrixMarket matrix "
GENERAL = BANNER + "coordinate real general\n"


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_a_file_from_scipy_is_timed(tomolith, tmp_path, device, symmetry):
    half = scipy.sparse.random(300, 300, density=0.05, random_state=1)
    matrix = {"general": half, "symmetric": half + half.T, "skew-symmetric": half - half.T}[
        symmetry
    ]
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, comment="long " * 1000, symmetry=symmetry)
    summary = tomolith.summary("bench", "./a.mtx", device=device)
    sizes = {"file": "./a.mtx", "rows": 300, "columns": 300, "entries": matrix.nnz}
    assert summary["matrices"] == [sizes]
    assert {(it["workload"], it["unit"]) for it in summary["timings"]} == {("a.mtx", "GB/s")}
    assert all(it["rate"] > 0 for it in summary["timings"])


BAD_FILES = {
    "empty": ("", "%%MatrixMarket"),
    "no banner": ("2 2 1\n1 1 1\n", "%%MatrixMarket"),
    "complex": (BANNER + "coordinate complex general\n1 1 1\n1 1 1 0\n", "complex numbers"),
    "unknown word": (BANNER + "coordinate real diagonal\n1 1 1\n1 1 1\n", "line 1"),
    "CR alone": ((GENERAL + "1 1 1\n1 1 1\n").replace("\n", "\r"), "CR alone"),
    "no sizes": (GENERAL + "% nothing\n", "ends before"),
    "two sizes": (GENERAL + "2 2\n1 1 1\n", "line 2"),
    "negative size": (GENERAL + "-2 2 1\n1 1 1\n", "line 2"),
    "not square": (BANNER + "coordinate real symmetric\n2 3 1\n1 1 1\n", "square"),
    "index 0": (GENERAL + "%\n\n2 2 2\n1 1 1\n0 1 1\n", "line 6: '0 1 1' should be within rows 1"),
    "index too large": (GENERAL + "2 3 1\n1 4 1\n", "columns 1 to 3"),
    "index that wraps": (GENERAL + f"2 2 1\n{2**64 + 1} 1 1\n", "line 3"),
    "fraction of an index": (GENERAL + "2 2 1\n1 1.5\n", "line 3"),
    "no value": (GENERAL + "2 2 1\n1 1\n", "line 3"),
    "decimal comma": (GENERAL + "2 2 1\n1 1 2,5\n", "line 3"),
    "NaN": (GENERAL + "2 2 1\n1 1 nan\n", "float32"),
    "cut": (GENERAL + "2 2 3\n1 1 1\n", "after 1 of its 3"),
    "one too many": (GENERAL + "2 2 1\n1 1 1\n2 2 1\n", "line 4"),
    "claims many entries": (GENERAL + "9 9 2000000000\n1 1 1\n", "too short"),
    "past the limit": (GENERAL + f"{10**30} 9 1\n1 1 1\n", "limit"),
    "claims many rows": (GENERAL + "2000000000 9 1\n1 1 1\n", "--memory"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files(tomolith, tmp_path, case):
    text, phrase = BAD_FILES[case]
    (tmp_path / "bad.mtx").write_text(text)
    tomolith.refuses("bench", "bad.mtx", memory="1G", status=1, saying=["bad.mtx", phrase])


def test_packed_and_missing_files(tomolith, tmp_path):
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress(f"{GENERAL}1 1 1\n1 1 1\n".encode()))
    tomolith.refuses("bench", "a.mtx.gz", status=1, saying=["unpacked"])
    tomolith.refuses("bench", "fan", "absent.mtx", status=1, saying=["absent.mtx"])
