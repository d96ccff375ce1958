def test_doctor(cli, tmp_path):
    status, out, errors = cli("doctor", "--learner", "knn1", f"aleph:{tmp_path}", "shell:echo no >&2; exit 1")
    assert status == 1
    assert [line.split()[:2] for line in out.splitlines()[1:]] == [
        ["knn1", "ok"],
        ["aleph", "not_installed"],
        ["shell", "crashed"],
    ]
    assert "is not Aleph's aleph_orig.pl" in out
    assert "The log of shell" in errors
    assert cli("doctor", "--learner", "knn1")[0] == 0
