"""`rulewood merge` on files, those that do not parse included."""

from pathlib import Path

import pytest

CUT, RENAME = ("refer as R02", "decline as R02"), ("R03", "R33")


@pytest.fixture
def merge(cli):
    def run(*texts, options=()):
        for name, text in zip(("base", "ours", "theirs"), texts, strict=True):
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("merge", "base", "ours", "theirs", *options)

    return run


def test_the_result_is_printed_or_written(merge, loans):
    texts = loans(), loans(CUT), "\ufeff" + loans(RENAME)
    assert merge(*texts) == (0, loans(CUT, RENAME), "")
    assert merge(*texts, options=["-o", "ours"]) == (0, "", "")
    assert Path("ours").read_text() == loans(CUT, RENAME)


def test_a_conflict_has_markers_of_the_size_asked_for_and_names_the_file(merge, loans):
    options = "--marker-size", "10", "--path", "贷款.rules"
    status, out, err = merge(loans(), loans(("600", "620")), loans(("600", "580")), options=options)
    assert status == 1
    assert f"\n{'<' * 10} ours\n" in out
    assert err.startswith("贷款.rules:13: error[test-conflict]") and "example: " in err


@pytest.mark.parametrize("broken", [("then refer as R02", "refer as R02"), ("R04", "R04 else")])
def test_a_side_that_does_not_parse_is_a_conflict_that_loses_nothing(merge, loans, sides, broken):
    status, out, err = merge(loans(), loans(CUT), loans(broken))
    assert status == 1
    assert sides(out) == (loans(CUT), loans(broken))
    assert "theirs does not parse" in err


def test_bytes_that_are_not_utf8_survive(merge, loans):
    theirs = loans(("legal minimum", "法定")).encode("gbk")
    status, _, err = merge(loans(), loans(CUT), theirs, options=["-o", "out"])
    assert status == 1 and "UTF-8" in err
    assert "法定".encode("gbk") in Path("out").read_bytes()
    assert b"decline as R02" in Path("out").read_bytes()


def test_a_repair_on_one_side_merges_with_an_edit_on_the_other(merge, loans):
    broken = "then refer as R02", "refer as R02"
    status, out, err = merge(loans(broken), loans(), loans(broken, RENAME))
    assert (status, out) == (0, loans(RENAME))
    assert "line by line" in err


def test_a_file_that_both_sides_added(merge, loans, sides):
    assert merge("", loans(), loans().replace("  ", "    ")) == (0, loans(), "")
    status, out, err = merge("", loans(), loans(CUT))
    assert status == 1 and "both sides added" in err and "score = " in err
    assert sides(out) == (loans(), loans(CUT))
    assert out.count("R01") == 1


def test_an_emptied_side_is_a_conflict(merge, loans, sides):
    status, out, _ = merge(loans(), "", loans(CUT))
    assert (status, sides(out)) == (1, ("", loans(CUT)))


def test_unusable_arguments(cli, merge, loans):
    assert merge(loans(), loans(), loans(), options=["--marker-size", "0"]).status == 2
    assert cli("merge", "base", "-", "-").status == 2
    status, out, err = cli("merge", "base", "ours", "absent", "-o", "ours")
    assert (status, out) == (2, "") and "absent" in err
    assert Path("ours").read_text() == loans()
