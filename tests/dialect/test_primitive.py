"""The Primitive's API."""

import pytest

from xdsl_anf.dialect import PrimitiveAttr, PrimType

SUM = PrimitiveAttr("ReduceSum", {"keep_dims": False, "axes": (0, 1)})


def test_attributes_are_read_as_python_values():
    assert SUM.has_attr("axes")
    assert not SUM.has_attr("axis")
    assert SUM.get_attr("axes") == (0, 1)
    assert SUM.get_attr("axis", 7) == 7


def test_each_change_gives_a_new_primitive():
    changed = SUM.add_attr("name", "s").set_attrs({"keep_dims": True}).del_attr("axes")
    assert changed.attrs_text() == "[keep_dims=True, name=s]"
    assert SUM.attrs_text() == "[keep_dims=False, axes=(0, 1)]"
    assert PrimitiveAttr("Add").attrs_text() == ""


def test_both_equalities_ignore_order_and_options():
    attrs = {"axes": (0, 1), "keep_dims": False}
    reordered = PrimitiveAttr("ReduceSum", attrs, instance_name="total")
    assert reordered != SUM
    assert reordered.total_equal(SUM)
    assert SUM.del_attr("axes").same_name(SUM)
    assert not SUM.del_attr("axes").total_equal(SUM)
    assert not PrimitiveAttr("ReduceMax", attrs).same_name(SUM)


def test_options_have_defaults_and_survive_changes():
    def options(p):
        flags = p.is_base, p.has_signature, p.is_const
        return p.instance_name, flags, p.const_input_indexes

    assert options(SUM) == ("", (False, False, False), ())
    marked = SUM.with_options(
        instance_name="total",
        is_base=True,
        has_signature=True,
        is_const=True,
        const_input_indexes=(1,),
    )
    assert options(marked.add_attr("k", 1)) == ("total", (True, True, True), (1,))


def test_only_types_2_and_3_have_a_python_evaluator():
    kinds = [SUM.with_options(prim_type=int(kind)) for kind in PrimType]
    assert [p.prim_type for p in kinds if p.has_python_evaluator] == [2, 3]
    assert SUM.prim_type == PrimType.BUILT_IN


@pytest.mark.parametrize("options", [{"colour": 1}, {"instance_name": 3}])
def test_a_bad_option_is_refused(options):
    with pytest.raises(TypeError, match="primitive"):
        PrimitiveAttr("Add", **options)
