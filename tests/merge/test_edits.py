"""Pairs of edits to one policy, each merged both ways round."""

import pickle

import pytest

import rulewood as rw

R01 = "if age < 18 then decline as R01  # legal minimum\n"
R02 = "else if score < 600 then refer as R02\n"
POOR = "else if income < 1000 then\n  if age > 60 then decline\n  else refer\n"
MATCH = "else match job\n"
ASSERT = "assert age < 18 implies decision == decline\n"
INCOME = "feature income: number\n"
FREELANCE = "  case freelance then refer as R03\n"


def before(anchor, text):
    return anchor, text + anchor


def rule(text, anchor=MATCH):
    return before(anchor, f"else if {text}\n")


CUT = "score < 600", "score < 620"
SWAP = R02 + POOR, POOR + R02
NESTED = "  if age > 60 then decline\n  else refer\n"
WRAP = (
    NESTED,
    "  if score < 800 then\n    if age > 60 then decline\n    else refer\n  else approve\n",
)
FLIP = NESTED, "  if age <= 60 then refer\n  else decline\n"
NEW_FEATURE = INCOME, INCOME + "feature debt: number\n"

# Ours, theirs and, if it is not simply both replacements in turn, the replacements that result.
CLEAN = {
    "adjacent rules": ([("age < 18 then", "age < 21 then")], [CUT]),
    "test and outcome": ([CUT], [("refer as R02", "decline as R02")]),
    "test and name": ([CUT], [("R02", "LOW")]),
    "test and comment": ([("age < 18 then", "age < 21 then")], [("legal minimum", "the law")]),
    "insert beside an edit": ([rule("score < 400 then decline", R02)], [CUT]),
    "insert beside a delete": ([rule("age > 90 then decline", POOR)], [(R02, "")]),
    "adjacent deletes": ([(R02, "")], [(POOR, "")]),
    "the same delete": ([(R02, "")], [(R02, "")], [(R02, "")]),
    "the same edit": ([CUT], [CUT, ("R04", "R09")], [CUT, ("R04", "R09")]),
    "the same insert": (
        [rule("age > 90 then decline")],
        [rule("age > 90 then decline  # too old")],
        [rule("age > 90 then decline  # too old")],
    ),
    "move and edit": ([SWAP], [CUT]),
    "move and edit inside": ([SWAP], [("age > 60", "age > 65")]),
    "wrap and edit inside": ([WRAP], [("age > 60", "age > 65")]),
    "wrap and edit beside": ([WRAP], [("income < 1000", "income < 1200")]),
    "wrap and edit the last leaf": (
        [WRAP],
        [("  else refer\n", "  else refer as POOR\n")],
    ),
    "turn a test and edit an outcome": (
        [FLIP],
        [("  else refer\n", "  else refer as POOR\n")],
        [FLIP, ("60 then refer", "60 then refer as POOR")],
    ),
    "leaf to subtree and edit of its test": (
        [("600 then refer as R02", "600 then\n  if age > 70 then decline\n  else refer as R02")],
        [CUT],
    ),
    "leaf to subtree and rename": (
        [("600 then refer as R02", "600 then\n  if age < 70 then refer as R02\n  else decline")],
        [("R02", "LOW")],
    ),
    "wrap the rest and edit a case": (
        [
            (MATCH, "else if score > 650 then\n  match job\n"),
            ("  case fixed", "    case fixed"),
            ("  case freelance", "    case freelance"),
            ("  else approve as R04\n", "    else approve as R04\nelse refer\n"),
        ],
        [("refer as R03", "decline as R03")],
    ),
    "cases": ([("fixed then approve", "fixed then refer")], [("R03", "R33")]),
    "a case's values and outcome": (
        [("case freelance then", "case freelance, student then")],
        [("refer as R03", "decline as R03")],
    ),
    "new cases": (
        [before(FREELANCE, "  case student then decline\n")],
        [(FREELANCE, FREELANCE + "  case retired then refer\n")],
    ),
    "new features": (
        [NEW_FEATURE],
        [before("feature score", "feature city: text\n")],
    ),
    "a feature and an assert": (
        [("retired, ...}\n", "retired, ...}\nfeature debt: number\n")],
        [before(ASSERT, "assert score < 500 implies decision != approve\n")],
    ),
    "the same feature in two places": (
        [NEW_FEATURE],
        [before("feature score", "feature debt: number\n")],
        [before("feature score", "feature debt: number\n")],
    ),
    "values of one set": ([("{fixed,", "{civil, fixed,")], [("retired,", "retired, none,")]),
    "classes": ([("{approve,", "{hold, approve,")], [("decline}", "decline, ban}")]),
    "two ends of a range": ([("300..", "250..")], [("..900", "..950")]),
    "header and footer": ([("Personal", "Small")], [("R04\n", "R04\n# The end.\n")]),
    "a renamed feature and an outcome": (
        [("feature income", "feature pay"), ("if income", "if pay")],
        [("60 then decline", "60 then approve")],
    ),
}


def merged(*texts, notes=None):
    return rw.merge(*map(rw.parse, texts), on_note=[].append if notes is None else notes.append)


@pytest.mark.parametrize("name", CLEAN)
def test_edits_that_merge(name, loans):
    ours, theirs, *result = CLEAN[name]
    expected = loans(*(result[0] if result else ours + theirs))
    assert rw.to_text(merged(loans(), loans(*ours), loans(*theirs))) == expected
    assert rw.to_text(merged(loans(), loans(*theirs), loans(*ours))) == expected


def test_unwrapping_merges_with_an_edit_inside(loans):
    edit = "age > 60", "age > 65"
    assert rw.to_text(merged(loans(WRAP), loans(), loans(WRAP, edit))) == loans(edit)
    assert rw.to_text(merged(loans(WRAP), loans(WRAP, edit), loans())) == loans(edit)


def test_a_rule_moved_into_a_branch_takes_the_other_edit_along(loans):
    inside = (
        (R02, ""),
        ("  else refer\n", "  else if score < 600 then refer as R02\n  else refer\n"),
    )
    assert rw.to_text(merged(loans(), loans(*inside), loans(CUT))) == loans(*inside, CUT)
    assert rw.to_text(merged(loans(*inside), loans(*inside, CUT), loans())) == loans(CUT)


def test_layout_does_not_matter(loans):
    theirs = loans(("then decline as R01", "THEN\n\n        decline as R01")).replace("\n", "\r\n")
    assert rw.to_text(merged(loans(), loans(CUT), theirs)) == loans(CUT)


def test_disjoint_rules_at_one_place_are_both_kept(loans):
    ours, theirs, notes = rule("age > 90 then decline"), rule("age < 25 then refer"), []
    assert rw.to_text(merged(loans(), loans(ours), loans(theirs), notes=notes)) == loans(
        ours, theirs
    )
    assert notes == []


def test_rules_that_overlap_only_where_an_earlier_rule_applies_are_disjoint(loans):
    ours, theirs = rule("age > 90 or age < 10 then decline"), rule("age < 25 then refer")
    assert rw.to_text(merged(loans(), loans(ours), loans(theirs))) == loans(ours, theirs)


def test_of_two_rules_that_agree_the_narrow_one_goes_first(loans):
    narrow, wide = rule("age > 90 then decline as A"), rule("age > 80 then decline as B")
    for ours, theirs in (narrow, wide), (wide, narrow):
        notes = []
        result = merged(loans(), loans(ours), loans(theirs), notes=notes)
        assert rw.to_text(result) == loans(narrow, wide)
        assert {note.code for note in notes} == {"edits-overlap", "names-overlap"}


def test_a_heading_over_two_new_first_rules_stays_once():
    texts = [
        f"# Rules\nif {top}x < 0 then N else Y"
        for top in ("", "x > 9 then A else if ", "x == 5 then B else if ")
    ]
    assert rw.to_text(merged(*texts)).count("# Rules") == 1


def test_comments_that_both_sides_add_are_all_kept(loans):
    ours, theirs = (loans(before(R02, f"# {n}\n"), ("as R02", f"as R02  # {n}!")) for n in "ab")
    text = rw.to_text(merged(loans(), ours, theirs))
    assert "# a\n# b\n# a!\nelse if score < 600 then refer as R02  # b!\n" in text


@pytest.mark.parametrize(
    "theirs",
    [[("refer as R02", "decline as R02")], [rule("score < 610 and age > 50 then decline")]],
)
def test_edits_that_touch_the_same_inputs_get_a_note(loans, theirs):
    notes = []
    result = merged(loans(), loans(CUT, ("620", "605")), loans(*theirs), notes=notes)
    (note,) = notes
    assert note.code == "edits-overlap"
    assert 600 <= note.details["score"] < 605
    assert f"the merge `{rw.predict_one(result, note.details)}" in note.message


@pytest.mark.parametrize(
    "use",
    [("4", "5"), ("if", "assert r > 9 implies prediction == N\nif"), ("if", "let q = r + 1\nif")],
)
def test_a_changed_let_and_a_new_use_of_it_conflict(use):
    base = "let r = a / b\nif r > 4 then N else Y"
    conflict = conflict_of(base, base.replace("a / b", "a / (b + 1)"), base.replace(*use))
    assert "changed how `r` is worked out" in str(conflict)


def test_edits_that_touch_other_inputs_get_no_note(loans):
    notes = []
    merged(loans(), loans(("refer as R02", "decline as R02")), loans(("R03", "R33")), notes=notes)
    merged(loans(), loans(CUT), loans(CUT, ("R03", "R33")), notes=notes)
    assert notes == []


STUDENT = before(FREELANCE, "  case student then decline\n")
NO_INCOME = [(INCOME, ""), (POOR, "")]
CONFLICTS = {
    "one test": ([CUT], [("600", "580")], "test-conflict"),
    "one outcome": (
        [("refer as R02", "decline as R02")],
        [("refer as R02", "approve as R02")],
        "outcome-conflict",
    ),
    "outcome and name": (
        [("refer as R02", "decline as R02")],
        [("as R02", "as LOW")],
        "outcome-conflict",
    ),
    "one name": ([("R02", "A")], [("R02", "B")], "outcome-conflict"),
    "one rule replaced": (
        [("score < 600 then refer as R02", "age > 90 then decline")],
        [("score < 600 then refer as R02", "age < 20 then decline")],
        "test-conflict",
    ),
    "a turned test and its cut": ([FLIP], [("age > 60", "age > 65")], "test-conflict"),
    "a leaf split and named": (
        [("  else refer\n", "  else if age > 30 then refer\n  else approve\n")],
        [("  else refer\n", "  else refer as POOR\n")],
        "outcome-conflict",
    ),
    "delete and edit": ([(R02, "")], [CUT], "delete-conflict"),
    "delete and edit inside": ([(POOR, "")], [("age > 60", "age > 65")], "delete-conflict"),
    "delete and comment": ([(R02, "")], [("R02", "R02  # keep")], "delete-conflict"),
    "delete and move": (
        [(R02, "")],
        [
            (R02, ""),
            (
                "if age < 18 then",
                "if score < 600 and age > 17 then refer as R02\nelse if age < 18 then",
            ),
        ],
        "delete-conflict",
    ),
    "delete and move into a branch": (
        [(R02, "")],
        [(R02, ""), ("  else refer\n", "  else if score < 600 then refer as R02\n  else refer\n")],
        "delete-conflict",
    ),
    "delete and edit a case": ([(FREELANCE, "")], [("R03", "R33")], "delete-conflict"),
    "every case deleted": (
        [(FREELANCE, "")],
        [("  case fixed then approve\n", "")],
        "delete-conflict",
    ),
    "overlapping rules": (
        [rule("age > 70 then decline")],
        [rule("income > 9000 then approve")],
        "overlap-conflict",
    ),
    "overlapping cases": (
        [STUDENT],
        [(FREELANCE, FREELANCE + "  case student, retired then refer\n")],
        "overlap-conflict",
    ),
    "one comment": ([("legal", "lawful")], [("minimum", "limit")], "comment-conflict"),
    "one declaration": ([("0..120", "0..110")], [("0..120", "0..130")], "declaration-conflict"),
    "one new feature": (
        [NEW_FEATURE],
        [(INCOME, INCOME + "feature debt: text\n")],
        "declaration-conflict",
    ),
    "one assert": (
        [("assert age < 18", "assert age < 16")],
        [("assert age < 18", "assert age < 17")],
        "declaration-conflict",
    ),
    "an assert deleted and edited": (
        [(ASSERT, "")],
        [("== decline", "!= approve")],
        "delete-conflict",
    ),
    "a killed rule": ([CUT], [rule("score < 610 then decline as NEW")], "dead-rule"),
    "a rule killed by both": (
        [("age < 18 then", "age < 40 then")],
        [rule("age >= 40 and score < 600 then decline", R02)],
        "dead-rule",
    ),
    "a rule killed by a range": (
        [("0..120", "0..99")],
        [rule("age > 100 then decline")],
        "dead-rule",
    ),
    "a new assert": (
        [before(ASSERT, "assert score < 600 implies decision != approve\n")],
        [("600", "550")],
        "assert-failed",
    ),
    "a removed feature": (NO_INCOME, [rule("income > 9 then refer", R02)], "unknown-feature"),
    "a removed feature in an assert": (
        NO_INCOME,
        [before(ASSERT, "assert income < 0 implies decision != approve\n")],
        "unknown-feature",
    ),
    "a renamed class": (
        [
            ("refer, decline}", "refer, reject}"),
            ("== decline", "== reject"),
            ("decline as", "reject as"),
            ("60 then decline", "60 then reject"),
        ],
        [STUDENT],
        "unknown-value",
    ),
    "one name twice": (
        [rule("age > 90 then decline as R05", R02)],
        [rule("age < 20 then decline as R05")],
        "duplicate-name",
    ),
}
WITHOUT_EXAMPLE = ("comment", "declaration", "unknown", "duplicate")


def conflict_of(*texts):
    with pytest.raises(rw.MergeConflict) as raised:
        merged(*texts)
    return raised.value


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", CONFLICTS)
def test_edits_that_conflict(name, turned, loans, sides):
    *edits, code = CONFLICTS[name]
    aside = "R04", "R44"
    ours, theirs = (loans(*edit) for edit in (edits[::-1] if turned else edits))
    conflict = conflict_of(loans(), ours, theirs.replace(*aside))
    assert code in [one.code for one in conflict.conflicts]
    mine, yours = sides(conflict.text)
    assert rw.parse(mine) != rw.parse(yours) or "comment" in code
    for edited, settled in (ours, mine), (theirs, yours):
        written = set(edited.splitlines()) - set(loans().splitlines())
        assert written <= set(settled.splitlines())
    assert "R44" in mine and conflict.text.count("R44") == 1, "other edits merge outside markers"
    assert all(one.line for one in conflict.conflicts)
    if "assert" not in name and not code.startswith(WITHOUT_EXAMPLE):
        for text in ours, theirs:
            rw.predict_one(rw.parse(text.replace("0..99", "0..120")), conflict.example)


TWO = "if x == p then A else if x == q then A else C"
NESTED_AND = "if a > 1 then if b > 1 then X else Y else Z"
REWRITES = {
    "a deleted rule, in a match": (
        TWO,
        "match x case p then A case q then A else C",
        "if x == p then A else C",
    ),
    "a deleted rule, in a set": (
        TWO,
        "if x in {p, q} then A else C as LAST",
        "if x == p then A else C",
    ),
    "a deleted case, in another": (
        "match x case p then A case q then A else C",
        "match x case p, q then A else C as LAST",
        "match x case p then A else C",
    ),
    "an outcome, in a set": (TWO, "if x in {p, q} then A else C", TWO.replace("A", "B", 1)),
    "an outcome, in two rules": (
        "if x in {p, q} then A else C",
        TWO,
        "if x in {p, q} then B else C",
    ),
    "a cut, in a flattened rule": (
        NESTED_AND,
        "if a > 1 and b > 1 then X else if a > 1 then Y else Z",
        NESTED_AND.replace("a > 1", "a > 2"),
    ),
}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", REWRITES)
def test_an_edit_is_not_lost_in_the_other_sides_rewrite(name, turned, sides):
    base, rewrite, edit = REWRITES[name]
    conflict = conflict_of(base, *((edit, rewrite) if turned else (rewrite, edit)))
    settled = rw.parse(sides(conflict.text)[not turned])
    assert rw.predict_one(settled, conflict.example) == rw.predict_one(
        rw.parse(edit), conflict.example
    )
    assert rw.to_text(settled).splitlines()[0] == rw.to_text(rw.parse(edit)).splitlines()[0]


def test_an_edit_that_carries_over_to_a_rewrite_merges():
    result = merged(TWO, "if x in {p, q} then A else C", TWO.replace("C", "D"))
    assert result == rw.parse("if x in {p, q} then A else D")


def test_a_change_that_the_other_sides_new_rule_holds_back_gets_a_note():
    notes, base = [], "if s < 600 then refer else approve"
    ours = base.replace("else", "else if vip == true then approve else")
    merged(base, ours, base.replace("approve", "decline"), notes=notes)
    assert notes[0].code == "edits-overlap" and notes[0].details["vip"] is True


def test_markers_surround_the_smallest_part(loans):
    conflict = conflict_of(loans(), loans(CUT), loans(("600", "580"), ("R03", "R33")))
    hunk = "<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n"
    hunk = hunk.format(R02.replace("600", "620"), R02.replace("600", "580"))
    assert conflict.text == loans((R02, hunk), ("R03", "R33"))
    assert 580 <= conflict.example["score"] < 620
    assert "score < 620" in conflict.text.splitlines()[conflict.conflicts[0].line - 1]
    assert f"score = {conflict.example['score']}" in str(conflict)
    with pytest.raises(rw.RulewoodError, match="conflict marker"):
        rw.parse(conflict.text)


def test_one_conflict_does_not_hide_a_killed_rule(loans):
    ours, theirs = loans(CUT, ("R03", "A")), loans(rule("score < 610 then decline"), ("R03", "B"))
    conflict = conflict_of(loans(), ours, theirs)
    assert {one.code for one in conflict.conflicts} == {"outcome-conflict", "dead-rule"}


def test_a_conflict_pickles(loans):
    conflict = conflict_of(loans(), loans(CUT), loans(("600", "580")))
    copy = pickle.loads(pickle.dumps(conflict))
    assert isinstance(copy, rw.RulewoodError)
    assert (str(copy), copy.text, copy.example) == (str(conflict), conflict.text, conflict.example)


def test_two_harmless_edits_that_break_an_assert(sides):
    base = """target d: {ok, no}
    assert 0 < x < 10 implies d == no
    if x < 10 and y > 0 then no else if x > 50 then ok
    else if x < 10 and y > -5 then no else if y <= 0 or y is missing then no else ok"""
    ours, theirs = (
        base.replace("x < 10 and y > 0", "x < 5 and y > 0"),
        base.replace("x < 10 and y > -5", "x < 8 and y > -5"),
    )
    conflict = conflict_of(base, ours, theirs)
    assert [one.code for one in conflict.conflicts] == ["assert-failed"]
    assert 8 <= conflict.example["x"] < 10 and conflict.example["y"] > 0
    assert [rw.parse(text) for text in sides(conflict.text)] == [rw.parse(ours), rw.parse(theirs)]


def test_moves_that_cannot_both_hold():
    def chain(order):
        return "".join(f"if {name} > 0 then {name.upper()} else " for name in order) + "Z"

    for ours, theirs in ("bacd", "acbd"), ("bcad", "bcda"):
        assert (
            conflict_of(chain("abcd"), chain(ours), chain(theirs)).conflicts[0].code
            == "order-conflict"
        )
    assert merged(chain("abcd"), chain("bacd"), chain("abdc")) == rw.parse(chain("badc"))


def test_a_let_that_is_gone_does_not_become_an_input():
    base = "let r = a / b\nif r > 4 then N else if a > 9 then M else Y"
    theirs = base.replace("else Y", "else if r < 1 then K else Y")
    assert "made `r` an input" in str(conflict_of(base, "if a > 9 then M else Y", theirs))


def test_an_undeclared_feature_that_one_side_renamed_gets_a_warning():
    base = "if pay < 5 then N else Y"
    texts = base, base.replace("pay", "wage"), base.replace("else", "else if pay > 90 then N else")
    with pytest.warns(rw.RulewoodWarning, match="ours no longer has the feature `pay`"):
        rw.merge(*map(rw.parse, texts))


def test_a_case_that_both_sides_added_comes_once(loans):
    later = FREELANCE, FREELANCE + "  case student then decline\n"
    assert rw.to_text(merged(loans(), loans(STUDENT), loans(later))) == loans(STUDENT)


def test_what_one_side_did_on_purpose_is_no_conflict(loans):
    kills = [rule("score < 700 then decline", R02), ("age < 18 then", "age < 16 then")]
    rename = "R03", "R33"
    assert rw.to_text(merged(loans(), loans(*kills), loans(rename))) == loans(*kills, rename)
    typo = "if income", "if incom"
    assert rw.to_text(merged(loans(), loans(typo), loans(rename))) == loans(typo, rename)


COUNTED = "target t: {N, Y}\nif x < 1 then N [N: %d] else if x < 5 then Y [Y: %d] else N [N: %d]"


def test_a_recount_merges_with_an_edit():
    base, recounted, notes = COUNTED % (1, 2, 3), COUNTED % (4, 5, 6), []
    result = merged(base, base.replace("x < 5", "x < 6"), recounted, notes=notes)
    assert result == rw.parse(recounted.replace("x < 5", "x < 6"))
    assert [note.code for note in notes] == ["counts-stale"]
    deleted = "target t: {N, Y}\nif x < 5 then Y [Y: %d] else N [N: %d]"
    assert merged(base, deleted % (2, 3), recounted) == rw.parse(deleted % (5, 6))


def test_two_recounts_are_not_mixed():
    trees = [rw.parse(COUNTED % counts) for counts in ((1, 2, 3), (1, 7, 8), (4, 5, 3))]
    with pytest.warns(rw.RulewoodWarning, match="counts of ours were kept"):
        assert rw.merge(*trees) == trees[1]


def test_a_whole_recount_wins_over_the_counts_of_one_edited_leaf():
    texts, notes = [COUNTED % counts for counts in ((1, 2, 3), (1, 2, 9), (4, 5, 6))], []
    assert merged(*texts, notes=notes) == rw.parse(texts[2])
    assert "counts of theirs were kept" in notes[0].message


def test_counts_of_a_renamed_class_are_dropped():
    base, notes = "target t: {N, Y}\nif x < 1 then N else Y", []
    recounted = "target t: {N, Y}\nif x < 1 then N [N: 3] else Y [Y: 1]"
    renamed = base.replace("Y", "yes")
    assert merged(base, renamed, recounted, notes=notes) == rw.parse(renamed)
    assert [note.code for note in notes] == ["counts-dropped"]


def test_bare_nodes_and_shared_subtrees():
    x, shared = rw.col("x"), rw.If(rw.col("y") > 0, "A", "B")
    base = rw.If(x > 0, shared, shared)
    ours, theirs = rw.If(x > 1, shared, shared), rw.If(x > 0, shared, rw.Hole())
    assert rw.merge(base, ours, theirs, on_note=[].append) == rw.If(x > 1, shared, rw.Hole())
    with pytest.raises(rw.RulewoodError, match="expected a tree"):
        rw.merge("if x > 0 then A else B", ours, theirs)


@pytest.mark.parametrize("through_then", [False, True])
def test_5000_levels(through_then):
    def deep(*changed):
        node = rw.Leaf("end")
        for level in range(5000):
            leaf = rw.Leaf("changed" if level in changed else "usual")
            below = (node, leaf) if through_then else (leaf, node)
            node = rw.If(rw.col("x") > (-level if through_then else level), *below)
        return node

    assert rw.merge(deep(), deep(0, 2500), deep(1, 4999)) == deep(0, 1, 2500, 4999)


@pytest.mark.parametrize("turned", [False, True])
def test_a_renamed_class_overlaps_no_edit(turned):
    base = "target d: {decline, refer, approve}\n"
    base += "if x > 9 then decline else if y > 0 then refer else approve"
    renamed, moved = base.replace("decline", "reject"), base.replace("9", "8")
    for edit, codes in (
        (renamed, []),
        (renamed.replace("then reject", "then refer"), ["edits-overlap"]),
    ):
        notes = []
        result = merged(base, *((moved, edit) if turned else (edit, moved)), notes=notes)
        assert result == rw.parse(edit.replace("9", "8"))
        assert [note.code for note in notes] == codes


ZONES = """target fee: number
feature zone: {1, 2, 3} required
feature kg: number required

"""


@pytest.mark.parametrize(
    ("rules", "added"),
    [
        (
            "match zone\n  case 1 then 4\n  case 2 then 9\n  case 3 or else 25\n",
            ("  case 3", "  case 4 then 40\n  case 3"),
        ),
        (
            "if zone == 1 then 4\nelse if zone == 2 then 9\nelse 25\n",
            ("else 25", "else if zone == 4 then 40\nelse 25"),
        ),
        (
            "match zone\n  case 1 then 4\n  case 2 then 9\n  case 3 or else 25\n",
            ("case 2", "case 2, 4"),
        ),
        ("if zone == 2 then 9\nelse 25\n", ("zone == 2", "zone in {2, 4}")),
    ],
)
@pytest.mark.parametrize("edit", [("then 9", "then 9.5"), ("25", "26")])
def test_a_new_value_with_its_own_rule_merges_with_another_edit(rules, added, edit):
    base = ZONES + rules
    wider, edited = base.replace("3}", "3, 4}").replace(*added), base.replace(*edit)
    assert rw.to_text(merged(base, wider, edited)) == wider.replace(*edit)
    assert rw.to_text(merged(base, edited, wider)) == wider.replace(*edit)


def test_a_rewrite_beside_a_new_value_does_not_decide_the_other_sides_new_value():
    base = ZONES + "if zone in {2, 3} then 9\nelse 25\n"
    ours = base.replace("1, 2, 3}", "1, 2, 3, 4}").replace("in {2, 3}", "!= 1")
    with pytest.raises(rw.MergeConflict, match="rewrite-conflict"):
        merged(base, ours, base.replace("1, 2, 3}", "1, 2, 3, 5}"))
