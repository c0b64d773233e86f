"""What a file's cells mean, with and without rules to say so."""

import random
from datetime import date

import numpy as np
import pytest

import rulewood as rw
from rulewood.table.loading import load_table

DAY, OTHER = date(2024, 1, 31), date(2023, 3, 4)


def file_of(cells, separator=","):
    return f"x{separator}y\n" + "".join(f'"{cell}"{separator}k\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2"], [1.5, 2.0]),
        (["1,234.5", "2,000"], [1234.5, 2000.0]),
        (["1.234,5", "2.000"], [1234.5, 2000.0]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000.0]),
        (["12,34,567", "5"], [1234567, 5]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["7%", "0.07 %", "0"], [0.07, 0.0007, 0.0]),
        (["$1,200.50", "-$3"], [1200.5, -3.0]),
        (["１２．５", "−3", "1e3"], [12.5, -3.0, 1000.0]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["9007199254740993", "1.0"], [9007199254740993, 1]),
        (["18446744073709551615", "1"], [2**64 - 1, 1]),
        (["1" * 25, "2"], ["1" * 25, "2"]),
        (["007", "12", "NA"], ["007", "12", None]),
        (["NA", "None", "x", ""], [None, "None", "x", None]),
        (["1", "NA", "N/A", "NULL", "?", "-", "#DIV/0!"], [1, *[None] * 6]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["31/01/2024", "04/03/2023"], [DAY, OTHER]),
        (["1/31/2024", "3/4/2023"], [DAY, OTHER]),
        (["1/31/24", "3/4/23"], [DAY, OTHER]),
        (["31.01.2024", "04.03.2023"], [DAY, OTHER]),
        (["2024/1/31", "2023年3月4日"], [DAY, OTHER]),
        (["31 Jan 2024", "March 4th, 2023"], [DAY, OTHER]),
        (["31-Jan-24", "NA"], [DAY, None]),
        (["2024-01-31T23:59:00+08:00", "2023-03-04 9:30 PM"], [DAY, OTHER]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["Yes", "yes", "Yes ", "Ｙｅｓ", "No"], ["Yes"] * 4 + ["No"]),
        (["Y", "y", "No", "no", "no"], ["Y", "Y", "no", "no", "no"]),
        (["Low", "low", "cafe\u0301", "café"], ["Low", "Low", "café", "café"]),
        (["1", "2", "3+"] * 2, ["1", "2", "3+"] * 2),
    ],
)
def test_cells_mean_what_a_person_would_say(read, cells, values):
    found = read(file_of(cells))["x"]
    assert [(type(v), v) for v in found] == [(type(v), v) for v in values]


@pytest.mark.parametrize(
    ("cells", "said", "options", "values"),
    [
        (["1,234", "5"], "1234 or 1.234.*--decimal", {"decimal": "point"}, [1234, 5]),
        (["1,234", "5"], "row 2", {"decimal": ","}, [1.234, 5]),
        (["03/04/2023"], "--date-order dmy", {"date_order": "mdy"}, [OTHER]),
        (["31/01/24"], "ambiguous", {"date_order": "dmy"}, [DAY]),
        (["AA", "Aa", "AA"], "--letter-case", {"letter_case": "fold"}, ["AA"] * 3),
        (["Baa", "BAA"], "--letter-case", {"letter_case": "keep"}, ["Baa", "BAA"]),
        (["1", "约5000", "3"], "`x`, row 3 .*约5000", {"missing_values": "约5000"}, [1, None, 3]),
        (["1", "5²", "3"], "--categorical x", {"categorical": "x"}, ["1", "5²", "3"]),
        (["1.5", "2,5"], "same way", {"categorical": ["x"]}, ["1.5", "2,5"]),
        (["12%", "12"], "one unit", {"missing_values": [12]}, [0.12, None]),
        (["2024-01-31", "2024-02-30"], "not a date", {"missing_values": "2024-02-30"}, [DAY, None]),
        (["31/01/2024", "01/31/2024"], "same way", {"missing_values": "01/31/2024"}, [DAY, None]),
    ],
)
def test_doubt_is_refused_until_an_option_settles_it(read, cells, said, options, values):
    with pytest.raises(rw.RulewoodError, match=said):
        read(file_of(cells))
    assert read(file_of(cells), **options)["x"] == values


def test_many_numbers_never_become_categories_because_of_one_frequent_word(read):
    with pytest.raises(rw.RulewoodError, match="`unknown` is not a number"):
        read(file_of([*range(100), *["unknown"] * 300]))


def test_a_point_is_in_doubt_among_semicolons_until_another_column_tells(read, notes):
    with pytest.raises(rw.RulewoodError, match="ambiguous"):
        read("x;y\n1.234;a\n")
    assert read("x;y\n1.234;0,5\n")["x"] == [1234]
    assert notes[0].important
    assert "`y`" in notes[0].message
    assert read("x;y\n1.234;0.5\n")["x"] == [1.234]


def test_an_option_is_never_overruled(read):
    with pytest.raises(rw.RulewoodError, match="does not fit `--date-order dmy`"):
        read(file_of(["03/04/2024", "04/13/2024"]), date_order="dmy")


def test_edits_are_noted(read, notes):
    read("x,y,z\n1,Yes,a\nNA,yes,a.\n")
    assert [note.code for note in notes] == ["missing-markers", "spellings", "full-stop"]


def test_named_missing_numbers_match_by_value(read):
    assert read(file_of(["-999.0", "0.5", "-999"]), missing_values=[-999])["x"] == [None, 0.5, None]


def test_categorical_keeps_codes_apart(read):
    assert read(file_of(["1", "2"]), categorical="x")["x"] == [1, 2]
    assert read(file_of(["1.1", "1.10"]), categorical="x")["x"] == ["1.1", "1.10"]


def test_rows_without_a_target_have_no_say_in_types(saved):
    table = load_table(saved("T\n\nid,x,y\n,kg,\n1,5,a\nAll,11,\n2,6,b\n"), targets=["y"])
    assert np.array_equal(table.column("x").floats(), [np.nan, 5, np.nan, 6], equal_nan=True)
    assert table.column("id").kind == "number"
    assert table.take(~table.column("y").missing()).place(1).startswith("row 7 of ")


@pytest.mark.parametrize(
    ("test", "cells", "answers"),
    [
        ('x == "12"', ["12", "13"], "YN"),
        ("x == 7", ["007", "8"], "YN"),
        ('x == "true"', ["true", "false"], "YN"),
        ("x == true", ["True", "FALSE", "NA"], "YNN"),
        ("x == fixed", [" Fixed", "ｆｉｘｅｄ", "other"], "YYN"),
        ('x == " a"', [" a", "b"], "YN"),
        ('x == "NA"', ["NA", "1"], "YN"),
        ("x > 2024-01-01", ["20240131", "4 Mar 2023"], "YN"),
        ("x is missing", ["NA", "1"], "YN"),
        ("x is missing", ["NA", "EU", ""], "NNY"),
        ("X > 1", ["2", "1"], "YN"),
    ],
)
def test_the_types_of_the_rules_decide(saved, test, cells, answers):
    tree = rw.parse(f"if {test} then Y else N")
    assert "".join(rw.predict(tree, saved(file_of(cells)))) == answers


def test_a_cell_of_the_wrong_type_for_the_rules_is_refused(saved):
    with pytest.raises(rw.RulewoodError, match=r"`x`, row 3 .* expect a number.* `many`"):
        rw.predict(rw.parse("if x > 1 then Y else N"), saved(file_of(["1", "many"])))


def test_lost_leading_zeros_are_pointed_out(saved):
    with pytest.warns(rw.RulewoodWarning, match="leading zeros"):
        rw.predict(rw.parse('if x == "007" then Y else N'), saved(file_of(["7"])))


def test_a_last_row_that_sums_the_target_is_not_learned_from(saved, notes):
    rows = "id,x,y\n" + "".join(f"{n},{n},{n}.5\n" for n in range(5))
    tree = rw.learn(saved(rows + "All,,12.5\n"), "y", "cart", on_note=notes.append)
    assert tree == rw.learn(saved(rows), "y", "cart", on_note=notes.append)
    assert any("row 7" in note.message and note.important for note in notes)


@pytest.mark.parametrize(
    "cells",
    [
        ["7%", "7.1%", "-", "8%"],
        ["1.000", "1.000,5", "?", "1.001"],
        ["13/01/2024", "01/02/2024", "?", "02/01/2024"],
        ["Fixed ", "free", "?", "None", "fixed", "ＦＲＥＥ"],
        ["007", "7", "?", "07"],
        ["TRUE", "false", "?"],
    ],
)
def test_predict_reads_a_file_as_learn_did(saved, cells):
    labels = ["a", "b", "c", "d", "a", "b"][: len(cells)]
    rows = "".join(f"{cell};{label}\n" for cell, label in zip(cells, labels, strict=True))
    file = rw.TableFile(saved("x;y\n" + rows * 3), missing_values="?")
    assert list(rw.predict(rw.learn(file, "y", "cart"), file)) == labels * 3


def test_mutated_files_give_a_table_or_a_refusal(saved, examples):
    sample = b'a,b,c,d\n1,"x, y",2024-01-31,0.5\n2,Z,31/01/2024,7%\n3,z,,"1,234.5"\n'
    lines = b'{"a":1,"b":"x","c":[1]}\n{"a":2.5,"b":null,"d":{"e":true}}\n'
    originals = [sample, lines, (examples / "watermelon-missing.csv").read_bytes()[:300]]
    pieces = [*(bytes([b]) for b in b'",;\t\r\n 0.-e%{}[]:\x00\xff'), b"NA", b"Total", b"9" * 30]
    tree = rw.parse("if a > 1 and b == z then Y else N")
    generator, outcomes = random.Random(0), set()
    for _ in range(400):
        data = bytearray(generator.choice(originals))
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(data) + 1)
            data[at : at + generator.choice([0, 0, 1, 5, 40])] = generator.choice(pieces)
        path = saved(bytes(data), "mutant")
        for work in load_table, lambda path, on_note: rw.predict(tree, path, on_note=on_note):
            try:
                work(path, on_note=lambda note: None)
                outcomes.add("read")
            except rw.RulewoodError:
                outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_marker_that_stays_text_gets_a_note(read, notes):
    assert read("region,n\nNA,1\nEU,2\n")["region"] == ["NA", "EU"]
    assert "`--missing-values NA`" in notes[0].message


def test_the_end_of_file_mark_of_dos_is_padding(read):
    assert read("a,b\n1,2.5\n2,6.2\x1a")["b"] == [2.5, 6.2]


@pytest.mark.parametrize("mark", ".,")
def test_a_long_column_reads_alike_with_markers_and_either_mark(read, notes, small_blocks, mark):
    values = [None if n in (300, 700) else n if n < 200 else n / 8 for n in range(900)]
    cells = [str(it).replace(".", mark) for it in values]
    cells[300], cells[700] = "NaN", "?"
    assert read(file_of(cells, ";"))["x"] == values
    assert [it.message for it in notes] == ["column `x`: took `NaN`, `?` as missing."]


def test_a_marker_is_not_reported_if_its_column_proves_to_be_text(read, notes, small_blocks):
    cells = ["1", "-"] * 300 + ["007"]
    assert read(file_of(cells))["x"] == cells
    assert not notes


def test_dates_of_single_digits_are_dates(read):
    assert read(file_of(["2024/1/5", "2024/2/7"]))["x"] == [date(2024, 1, 5), date(2024, 2, 7)]


def test_a_number_in_json_is_never_taken_for_thousands(read):
    with pytest.raises(rw.RulewoodError, match=r"line 1 .*`1,5`"):
        read('{"a": "1,5"}\n{"a": 1.234}\n', "d.jsonl")


@pytest.mark.parametrize(
    ("form", "warns"),
    [("{}.5%", True), ("01/{:02}/2016", True), ("{:05}", False), ("{0}0-{0}9", False)],
)
def test_learning_warns_of_values_that_a_frame_holds_as_text(notes, form, warns):
    data = {"x": [form.format(n) for n in range(1, 21)] * 2, "y": ["a", "b"] * 20}
    rw.learn(data, "y", "cart", categorical="x", on_note=notes.append)
    assert "text-like-values" not in [it.code for it in notes]
    rw.learn(data, "y", "cart", on_note=notes.append)
    assert ("text-like-values" in [it.code for it in notes if it.important]) == warns
