"""Compressed inputs, pipes and encodings. Damage at every byte is in unit/dataset_test.c."""

import bz2
import gzip
import itertools
import lzma
import struct
import zlib

import pytest
from conftest import MB, measures_memory

TEXT = b"k,a\n" + b"".join(b'%d,"x\n%d"\n' % (n, n) for n in range(3000))
TOTALS = [["3000", str(sum(range(3000)))]]


def zstd(data, window_log=20):
    """A frame of raw blocks, which needs no library."""
    parts = [data[at : at + 1000] for at in range(0, len(data), 1000)]
    blocks = b"".join((len(part) << 3).to_bytes(3, "little") + part for part in parts)
    return b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3]) + blocks + b"\1\0\0"


def xz(data, window=MB):
    return lzma.compress(
        data, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": window}]
    )


CODECS = {"gz": gzip.compress, "zst": zstd, "bz2": bz2.compress, "xz": xz, "deflate": zlib.compress}


def totals(tenon, path, *options, **how):
    return tenon("sql", "SELECT count(*), sum(k) FROM t", "-t", f"t={path}", *options, **how)


@pytest.mark.parametrize("suffix", CODECS)
def test_members_may_end_anywhere_and_need_no_suffix(tenon, suffix):
    cuts = [0, 0, 2, *range(777, len(TEXT), 777), len(TEXT), len(TEXT)]
    data = b"".join(CODECS[suffix](TEXT[a:b]) for a, b in itertools.pairwise(cuts))
    tenon.write({f"T.CSV.{suffix.upper()}": data, "plain.csv": data})
    split = {"TENON_SPLIT_SIZE": 1000}
    assert totals(tenon, f"T.CSV.{suffix.upper()}", "--threads", "3", env=split).rows == TOTALS
    assert totals(tenon, "plain.csv").rows == TOTALS
    assert totals(tenon, "-", stdin=data).rows == TOTALS


@pytest.mark.parametrize("suffix", CODECS)
def test_a_damaged_file_gives_no_output(tenon, suffix):
    name, data = f"t.csv.{suffix}", CODECS[suffix](TEXT)
    for damaged, words in [(data[:-2], "cut short"), (data + b"some trailing junk", "corrupt")]:
        tenon.write({name: damaged})
        error = totals(tenon, name, "--read", "ignore_errors=true", "-o", "o.csv", status=1).err
        assert name in error
        assert words in error
        assert tenon.listing() == [name]


def test_a_wrong_checksum_is_named(tenon):
    tenon.write({"t.gz": gzip.compress(TEXT)[:-8] + struct.pack("<II", 1, len(TEXT))})
    assert "checksum" in totals(tenon, "t.gz", status=1).err


def test_what_other_programs_add_is_passed_over(tenon):
    plain = gzip.compress(TEXT)
    extra_and_name = struct.pack("<H", 40000) + bytes(40000) + b"n" * 40000 + b"\0"
    skippable = struct.pack("<II", 0x184D2A50, 4) + b"pzst"
    files = {
        "padded.gz": plain + bytes(512),
        "padded.xz": xz(TEXT[:9]) + bytes(4) + xz(TEXT[9:]),
        "named.gz": plain[:3] + b"\x0c" + plain[4:10] + extra_and_name + plain[10:],
        "quick.deflate": zlib.compress(TEXT, 1),
        "skippable.zst": skippable + zstd(TEXT) + skippable,
    }
    tenon.write(files)
    for name in files:
        assert totals(tenon, name).rows == TOTALS


def test_the_format_is_told_behind_the_codec(tenon):
    tenon.write({"logs": gzip.compress(b'{"k":4}\n{"k":5}\n')})
    assert totals(tenon, "logs").rows == [["2", "9"]]


def test_a_window_must_fit_the_cap(tenon):
    tenon.write({"t.zst": zstd(TEXT, window_log=26), "t.xz": xz(TEXT, window=32 * MB)})
    for name in ("t.zst", "t.xz"):
        assert "raise --memory" in totals(tenon, name, "--memory", "32M", status=1).err
        assert totals(tenon, name, "--memory", "128M").rows == TOTALS


@measures_memory
def test_large_windows_take_turns(tenon):
    data = zstd(b"k\n" + (b"1" + b" " * 999 + b"\n") * 17_000, window_log=24)
    tenon.write({f"t/{n}.zst": data for n in range(6)})
    result = tenon.measure("""tenon sql "SELECT sum(k) FROM 't'" --memory 32M --threads 4""")
    assert result.rows == [["102000"]]
    assert result.peak_rss < 48 * MB


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("t.csv.gz", b"k\n1\n", "is not gzip data"),
        ("t.xls", b"\xd0\xcf\x11\xe0....", "an .xls workbook"),
        ("t.deflate", b"k\n1\n", "the zlib data is corrupt"),
        ("t.snappy", b"k\n1\n", "is not snappy data"),
        ("t.tgz", gzip.compress(b"t.csv".ljust(257, b"\0") + b"ustar\0"), "tar archive"),
    ],
)
def test_files_of_other_kinds_are_named(tenon, name, data, words):
    tenon.write({name: data})
    assert words in totals(tenon, name, status=1).err


@pytest.mark.parametrize("encoding", ["utf-16", "shift_jis", "utf-8"])
def test_characters_survive_every_buffer_boundary(tenon, encoding):
    tenon.write({"t.csv.gz": gzip.compress(("名前\n" + "x東京\n" * 20000).encode(encoding))})
    sql = "SELECT 名前, count(*) FROM 't.csv.gz' GROUP BY 1"
    assert tenon("sql", sql, "--read", f"encoding={encoding}").rows == [["x東京", "20000"]]


def test_a_wrong_encoding_is_an_error(tenon):
    tenon.write({"t.csv": "k\n1\n".encode("utf-16")[:-1]})
    assert "is not utf-16" in totals(tenon, "t.csv", "--read", "encoding=utf-16", status=1).err
    assert "iconv -l" in totals(tenon, "t.csv", "--read", "encoding=elvish", status=2).err


def test_a_fifo_waits_for_its_writer(tenon):
    script = """mkfifo p; (sleep 0.1; printf 'k\\n1' ; sleep 0.1; echo 2) > >(sleep 0.1; cat > p) &
        tenon sql "SELECT k FROM 'p'" """
    assert tenon.shell(script).rows == [["12"]]


def test_standard_input_is_read_from_where_it_stands(tenon):
    tenon.write({"t.csv": "k,skipped\nk\n1\n"})
    assert tenon.shell("""{ read -r; tenon sql "SELECT * FROM '-'"; } < t.csv""").out == "k\n1\n"


def test_one_pipe_can_be_two_inputs(tenon):
    assert tenon("join", "-", "/dev/stdin", "--on", "k", stdin="k\n1\n1\n").rows == [["1"]] * 4
