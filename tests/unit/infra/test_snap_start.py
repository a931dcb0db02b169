"""The template with SnapStart on and off, against the rules of Lambda's guide."""

import json

import pytest

from threadcrew_infra.application import APPLICATION
from threadcrew_infra.emulated.template import read

TEMPLATE = read(APPLICATION)


def deployed(*, is_on):
    """Each resource's properties, as CloudFormation resolves the condition."""

    def resolved(value):
        match value:
            case {"Fn::If": ["HasSnapStart", on, off]}:
                return on if is_on else off
        return value

    resources = json.loads(json.dumps(TEMPLATE["Resources"]), object_hook=resolved)
    return {
        name: each.get("Properties")
        for name, each in resources.items()
        if is_on or each.get("Condition") != "HasSnapStart"
    }


def test_snapstart_is_off_by_default_and_then_leaves_nothing_to_pay_for():
    assert TEMPLATE["Parameters"]["SnapStart"]["Default"] == "false"
    assert TEMPLATE["Conditions"]["HasSnapStart"] == {"Fn::Equals": [{"Ref": "SnapStart"}, "true"]}
    resources = deployed(is_on=False)
    assert resources["ModelFunction"]["SnapStart"] == {"ApplyOn": "None"}
    assert [name for name in ("ModelAlias", "ModelVersion") if name in json.dumps(resources)] == []


def test_with_snapstart_every_caller_is_told_of_the_alias_and_allowed_it():
    off, on = deployed(is_on=False), deployed(is_on=True)
    callers = [name for name, each in off.items() if "MODEL_FUNCTION" in json.dumps(each)]
    assert callers
    for name in callers:
        assert on[name]["Environment"]["Variables"]["MODEL_FUNCTION"] == {"Ref": "ModelAlias"}
        role = json.dumps(on[name.replace("Function", "Role")])
        assert ('{"Ref": "ModelAlias"}' in role, "ModelFunction" in role) == (True, False)


def test_with_snapstart_the_function_is_one_that_lambda_takes_a_snapshot_of():
    function = deployed(is_on=True)["ModelFunction"]
    assert function["SnapStart"] == {"ApplyOn": "PublishedVersions"}
    assert function["EphemeralStorage"]["Size"] <= 512


def test_lambda_retries_the_aliass_events_no_more_than_the_functions():
    on = deployed(is_on=True)
    own = {"FunctionName": {"Ref": "ModelFunction"}, "Qualifier": on["ModelAlias"]["Name"]}
    assert on["ModelAliasInvokeConfig"] == own | on["ModelFunction"]["EventInvokeConfig"]


@pytest.mark.parametrize("owner", [TEMPLATE["Globals"]["Function"], deployed(is_on=True)["ModelFunction"]])
def test_a_new_layer_replaces_the_version_and_its_snapshot_is_not_kept(owner):
    version = TEMPLATE["Resources"]["ModelVersion"]
    assert all(f"${{{layer['Ref']}}}" in version["Properties"]["Description"]["Fn::Sub"] for layer in owner["Layers"])
    assert not version.keys() & {"DeletionPolicy", "UpdateReplacePolicy"}
