"""The C API, the flags and the Python names keep every entry of surface.txt."""

import surface


def test_nothing_is_gone_or_changed():
    before = surface.recorded()
    kinds = {name.split()[0] for name in before}
    assert kinds == {"constant", "flag", "python", "struct", "symbol"}
    assert surface.breaches(before, surface.of_the_build()) == []


def test_only_additions_are_allowed():
    before = {"constant A": "1", "struct b least size": "16", "struct c size": "8"}
    assert not surface.breaches(before, before | {"constant D": "2", "struct b least size": "24"})
    for change in ({"constant A": "2"}, {"struct b least size": "8"}, {"struct c size": "16"}):
        assert len(surface.breaches(before, before | change)) == 1
    assert len(surface.breaches(before, {})) == 3
    assert not surface.breaches(before, before | {"struct b.new": "int at 16"})
    assert len(surface.breaches(before, before | {"struct b.new": "int at 12"})) == 1
