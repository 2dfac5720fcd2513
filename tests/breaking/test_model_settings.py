"""DET506 follows what a model's code says, and never its comments or its layout."""

import pytest
from edits import AB, module

HEAD = """\
import pydantic
from typing import Annotated, Literal
from pydantic import BaseModel, BeforeValidator, ConfigDict, Extra, field_validator, model_validator
CLOSED = ConfigDict(extra='forbid')
SHARED: ConfigDict = CLOSED
class Closed(BaseModel):
    model_config = CLOSED
"""
MODEL = "class Input(BaseModel):\n    "


@pytest.fixture
def breaks(write, codes):
    def breaks(text, old, new):
        before, after = [module(f"{HEAD}{text.replace('FIELD', each)}\n---\n(x: Input)\n{AB}") for each in (old, new)]
        write({"../old/flow.py": before, "flow.py": after})
        return {(): False, ("DET506",): True}[tuple(codes("--against=../old"))]

    return breaks


@pytest.mark.parametrize(
    ("head", "is_closed"),
    [
        (MODEL + "model_config = ConfigDict(extra='forbid')", True),
        (MODEL + "model_config = {'extra': (\n'forbid')}", True),
        (MODEL + "model_config = SHARED", True),
        (MODEL + "model_config = ConfigDict(**CLOSED, frozen=True)", True),
        (MODEL + "model_config = {**CLOSED, 'extra': 'allow'}", False),
        (MODEL + "model_config = CLOSED | {'frozen': True}", True),
        (MODEL + "class Config:\n        extra = Extra.forbid", True),
        ("class Input(BaseModel, extra='forbid'):", True),
        ("@pydantic.dataclasses.dataclass(config=CLOSED)\nclass Input:", True),
        ("class Input(Closed):", True),
        ("class Input(Closed, extra='ignore'):", False),
        (MODEL + "# Never say extra='forbid'.", False),
        (MODEL + "extra: str = 'forbid'", False),
    ],
)
def test_a_dropped_field_breaks_only_a_model_that_forbids_extras(head, is_closed, breaks):
    assert breaks(head + "\n    n: int\n    FIELD", "m: int = 0", "") == is_closed


@pytest.mark.parametrize(
    ("member", "adapts"),
    [
        ("@model_validator(  # first\n    mode='before')\n    def fill(cls, raw): return raw", True),
        ("@model_validator(mode='after')\n    def check(self): return self", False),
        ("@pydantic.root_validator(pre=True)\n    def fill(cls, raw): return raw", True),
        ("k: int = pydantic.Field(validation_alias=pydantic.AliasChoices('k', 'l'))", True),
        ("'It had a validator with pre=True and AliasChoices.'", False),
    ],
)
def test_a_required_field_breaks_unless_the_model_sees_the_raw_data(member, adapts, breaks):
    assert breaks(f"{MODEL}{member}\n    n: int\n    FIELD", "", "m: int") != adapts


@pytest.mark.parametrize(
    ("field", "is_converted"),
    [
        ("n: FIELD\n    @field_validator('n')\n    def parse(cls, raw): return raw", True),
        ("n: FIELD\n    # @field_validator('n')", False),
        ("n: Annotated[FIELD, BeforeValidator(int)]", True),
        ("n: Annotated[FIELD, 'no Validator']", False),
    ],
)
def test_another_type_breaks_unless_a_validator_converts_it(field, is_converted, breaks):
    assert breaks(MODEL + field, "str", "int") != is_converted


def test_the_members_of_a_literal_are_its_strings(breaks):
    text = MODEL + "kind: Literal[\n        'one',\n        FIELD\n    ]"
    assert breaks(text, "'two',", "# 'two',")
    assert not breaks(text, "# 'two',", "")


def test_the_members_of_an_enumeration_are_its_assignments(breaks):
    text = "class Kind(str, enum.Enum):\n    ONE = 'one'\n    FIELD\n" + MODEL + "kind: Kind"
    assert breaks(text, "TWO = ('two')", "# def _missing_")
    assert not breaks(text, "TWO = 'two'", "@classmethod\n    def _missing_(cls, value): return cls.ONE")
    assert not breaks(text, "def show(self):\n        label = 'x'", "")
