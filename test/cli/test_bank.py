from pathlib import Path

from fspc_ros.fewshot.bank import Bank


def test_list_rename_remove_and_undo(fspc, shapes):
    fspc("teach", "toy", "crate.npy", "ball.npy")
    fspc("bank", "rename", "toy", "[b]:smile:")
    assert fspc("bank").out.splitlines()[-1].split() == ["[b]:smile:", "2", "0", "0"]
    assert fspc("bank", "list", "[b]:smile:").out.count("taught") == 2
    first, second = fspc("bank", "list", "--json").records
    fspc("bank", "remove", "--id", first["id"])
    assert fspc("bank", "list", "--json").records == [second]
    fspc("bank", "remove", "[b]:smile:")
    assert not len(Bank())
    fspc("bank", "undo")
    assert len(Bank()) == 1


def test_the_banks_of_two_robots_merge_without_duplicates(fspc, shapes):
    fspc("teach", "crate", "crate.npy", "--bank", "one.db")
    fspc("bank", "--bank", "one.db", "export", "two.db")
    fspc("teach", "ball", "ball.npy", "--bank", "two.db")
    fspc("bank", "import", "one.db", "two.db", "--bank", "all.db")
    assert Bank("all.db").counts() == {"ball": 1, "crate": 1}


def test_mistakes_are_named_and_change_nothing(fspc, shapes):
    fspc("teach", "crate", "crate.npy")
    before = Path("ball.npy").read_bytes()
    for arguments, cause in [
        (("list", "--bank", "typo.db"), "does not exist"),
        (("list", "sofa"), "no label 'sofa'"),
        (("remove",), "name a label"),
        (("remove", "crate", "--id", 1), "--id alone"),
        (("export", "ball.npy"), "ball.npy"),
    ]:
        outcome = fspc("bank", *arguments)
        assert outcome.code and cause in outcome.err
    assert Path("ball.npy").read_bytes() == before and len(Bank()) == 1


def test_a_misspelt_name_is_corrected_undone_and_redone(fspc, shapes):
    fspc("teach", "carte", "crate.npy")
    assert "'crate' in place of 'carte': 0 new" in fspc("teach", "crate", "crate.npy").out
    assert "Taught 'crate': 1 new of its 2" in fspc("teach", "CRATE", "ball.npy").out
    fspc("bank", "undo")
    (history,) = fspc("bank", "--json", "history").records
    assert history["undo"] == ["teaching 'crate' in place of 'carte'", "teaching 'carte'"]
    assert fspc("bank", "history").out.splitlines()[-1] == "redo 1: teaching 'crate'"
    assert fspc("bank", "redo", "--json").records == [{"message": "redid teaching 'crate'"}]
    assert [each["label"] for each in fspc("bank", "--json").records] == ["crate", "crate"]
    assert len(fspc("bank", "--json", "list", "Crate").records) == 2


def test_export_replaces_a_bank_only_by_force(fspc, shapes):
    fspc("teach", "ball", "ball.npy", "--bank", "old.db")
    fspc("teach", "crate", "crate.npy")
    assert "--force" in fspc("bank", "export", "old.db").err
    assert Bank("old.db").counts() == {"ball": 1}
    fspc("bank", "export", "old.db", "--force")
    assert Bank("old.db").counts() == {"crate": 1}
