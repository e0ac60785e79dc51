"""With a privacy officer named, nothing gets looser until they approve."""

import pytest

import hushroom
from tests.support import COUNT, admitted

BASE = {"officer": "dana", "epsilon": 1, "min_cohort": 10, "allotments": {"ana": {"share": 0.5}}}


@pytest.mark.parametrize(
    "edit",
    [
        {"epsilon": 2},
        {"delta": 1e-5},
        {"max_query_epsilon": 1},
        {"stop_below": 0},
        {"min_cohort": 9},
        {"prior": 0.0001},
        {"max_risk": 1},
        {"alert_at": 1},
        {"period": "month"},
        {"year_starts": "02-11"},
        {"officer": None},
        {"officer": "eve"},
        {"partition_by": "region"},
        {"allotments": {}},
        {"allotments": {"ana": {"epsilon": 0.6}}},
    ],
    ids=str,
)
def test_a_loosening_waits(policy, edit):
    before = policy(**BASE).policy().show()["policy"]
    record = policy(**BASE | edit).policy()
    assert record.show()["policy"] == record.export()["policy"] == before
    assert list(record.show()["waiting"]) == list(edit)
    with pytest.raises(hushroom.Refused, match="only the privacy officer"):
        record.approve(by="eve")
    after = record.approve(by="Dana")
    assert after["waiting"] == {}
    assert [name for name in before if before[name] != after["policy"][name]] == list(edit)


def test_the_tighter_half_of_an_edit_applies_at_once(policy):
    policy(**BASE).budget()
    workspace = policy(**BASE | {"epsilon": 3, "min_cohort": 5000})
    assert workspace.query(COUNT, epsilon=0.5).rows == []
    assert admitted(workspace, 0.5) == 1
    assert any("dana: epsilon" in each for each in workspace.budget().warnings)


def test_approval_covers_only_what_was_in_the_file_then(policy):
    policy(**BASE).budget()
    policy(**BASE | {"epsilon": 2}).policy().approve(by="dana")
    assert policy(**BASE | {"epsilon": 3}).budget().epsilon == 2


def test_renaming_the_dataset_does_not_shed_the_officer(policy):
    policy(**BASE).budget()
    assert policy(name="other", epsilon=4).budget().epsilon == 1


def test_changing_whose_rows_a_table_holds_waits_too(policy):
    policy(**BASE).budget()
    workspace = policy(**BASE, table={"path": "people.csv", "one_row_per_person": True})
    with pytest.raises(hushroom.Refused, match="waits for the privacy officer"):
        workspace.query(COUNT)
    workspace.policy().approve(by="dana")
    assert workspace.query(COUNT).rows


def test_an_acceptance_waits(policy):
    workspace = policy(officer="dana", epsilon=6)
    assert "acceptance" in workspace.policy().accept()["waiting"]
    with pytest.raises(hushroom.Refused, match="max_risk"):
        workspace.query(COUNT)
    assert workspace.policy().approve(by="dana")["accepted"]["lifetime_epsilon"] == 6
    assert workspace.query(COUNT).rows


def test_an_exported_policy_verifies_until_it_is_changed(policy):
    exported = policy(**BASE).policy().export()
    assert hushroom.verify(exported).kind == "policy"
    exported["policy"]["epsilon"] = 0.5
    with pytest.raises(hushroom.VerificationError):
        hushroom.verify(exported)


def test_an_old_name_does_not_bring_back_its_old_policy(policy):
    policy(name="old").budget()
    policy(**BASE).budget()
    assert policy(name="old").budget().epsilon == 1


def test_files_cannot_move_to_a_dataset_with_no_officer(policy):
    policy(**BASE).budget()
    policy(name="loose", path="dummy.csv").query(COUNT)
    for name, path in (("loose", "people.csv"), ("shop", "dummy.csv")):
        with pytest.raises(hushroom.InputError, match="away from the privacy officer"):
            policy(name=name, path=path).query(COUNT)
    with pytest.raises(hushroom.InputError, match="away from the privacy officer"):
        policy(name="new", table={"path": "people.csv", "public": True}).budget()


def test_pointing_a_table_at_another_file_waits(policy):
    policy(**BASE).budget()
    with pytest.raises(hushroom.Refused, match="waits for the privacy officer"):
        policy(**BASE, path="orders.csv").query(COUNT)


def test_the_officer_approves_only_what_they_were_shown_and_refusals_are_logged(policy):
    policy(**BASE).budget()
    shown = policy(**BASE | {"stop_below": 0.4}).policy().show()["waiting"]
    workspace = policy(**BASE | {"stop_below": 0.4, "epsilon": 99})
    for options in ({"by": "dana", "shown": shown}, {"by": "eve"}):
        with pytest.raises(hushroom.Refused):
            workspace.policy().approve(**options)
    refusals = [(each["who"], each["code"]) for each in workspace.log.entries(last=2)]
    assert refusals == [("dana", "stale_approval"), ("eve", "not_officer")]
    assert workspace.budget().epsilon == 1
