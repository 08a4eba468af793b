import pytest

from clinexplore import InputError
from clinexplore.outcomes.ensemble_file import find_ensemble, revision_of

MEMBER = '[[members]]\nmodel = "owner/model"\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name = ", "not valid TOML"),
        ("", "members: Field required"),
        (MEMBER + "wieght = 2", "members 1 wieght: unknown setting"),
        (MEMBER + "weight = 0", "weight"),
        (MEMBER + "weight = nan", "weight"),
        (MEMBER + "window = 50\noverlap = 50", r"overlap \(50\)"),
        (MEMBER * 2, "two members are called"),
        ("format = 2\n" + MEMBER, "format"),
        ('[[members]]\nmodel = "./absent"', "not an existing path"),
        ('[[members]]\nmodel = "shipped:open/../open/e5"', "none of shipped:open/additive, shipped:open/e5, "),
        (MEMBER + '[tasks.mortality.calibration]\npopulation="x"\nbase_rates=[1]\nscale=1\noffsets=[0]', "needs 2"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(InputError, match=cause) as refusal:
        find_ensemble(tmp_path / "bad.toml")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_folders_are_relative_to_the_file_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "modèle").mkdir()
    (tmp_path / "mine.toml").write_text('[[members]]\nmodel = "modèle"\n', encoding=encoding, newline="\r\n")
    file = find_ensemble(tmp_path / "mine.toml")
    assert (file.name, file.members[0].model) == ("mine", str(tmp_path / "modèle"))


@pytest.mark.parametrize("name", ["opne", "", "runs/mine.toml", "a/b/c"])
def test_an_unknown_name_is_refused_without_asking_the_hub(name):
    with pytest.raises(InputError, match="open, clinical"):
        find_ensemble(name)


def test_a_shipped_member_is_found_from_any_folder(tmp_path):
    (tmp_path / "mine.toml").write_text('[[members]]\nmodel = "shipped:open/e5"\n')
    member, shipped = find_ensemble(tmp_path / "mine.toml").members[0], find_ensemble("open-1").members[1]
    assert (member.title, member.model) == ("e5", shipped.model)


def test_a_calibration_does_not_outlive_the_shipped_weights_that_it_was_fitted_to(tmp_path):
    def tasks(revision):
        calibration = 'population = "x"\nbase_rates = [0.9, 0.1]\nscale = 1\noffsets = [0, 0]'
        member = f'[[members]]\nmodel = "shipped:open/e5"\nrevision = "{revision}"'
        (tmp_path / "mine.toml").write_text(f"{member}\n[tasks.mortality.calibration]\n{calibration}")
        return find_ensemble(tmp_path / "mine.toml").tasks

    assert tasks(revision_of(find_ensemble("open-1").members[1].model))["mortality"].calibration.scale == 1
    stale = tasks("0123456789ab")["mortality"]
    assert stale.calibration is None
    assert "e5 has been retrained" in stale.caveat
