"""What the README of constitution-overlay promises, held against that package and against ours."""

import random
import warnings
from pathlib import Path
from types import ModuleType

import constitution_overlay
import meld_rules
import pytest
from meld_rules import CompileError, Constitution, ConstitutionContext

both = pytest.mark.parametrize("package", [constitution_overlay, meld_rules])

BASE = {"voice": {"avoid": ["bargain"]}, "caps": {"files": 3, "dry": True, "owner": "kim"}}


@both
def test_later_layers_win_and_keys_are_dotted(package: ModuleType, tmp_path: Path) -> None:
    (tmp_path / "overlay.yaml").write_text("caps:\n  files: 9\nvoice:\n  avoid: [deal]\n")
    overlay = package.Constitution.from_yaml(tmp_path / "overlay.yaml")
    with warnings.catch_warnings(action="ignore"):
        merged = package.Constitution.from_layers(BASE, overlay.rules, {"caps": {"owner": None}})
    assert merged.rules == {"voice": {"avoid": ["deal"]}, "caps": {"files": 9, "dry": True, "owner": None}}
    assert merged.get("caps.dry") is True
    assert [merged.get(key, 0) for key in ("caps.owner", "caps.none", "caps.files.deeper")] == [None, 0, 0]
    assert [merged.has(key) for key in ("caps.owner", "caps.none")] == [True, False]
    assert package.Constitution.from_layers(BASE, str(tmp_path / "overlay.yaml")).get("caps.files") == 9
    assert (package.Constitution.from_layers().rules, BASE["caps"]["files"]) == ({}, 3)


@both
def test_a_reject_reaches_the_caller(package: ModuleType) -> None:
    constitution = package.Constitution.from_dict(BASE)
    context = package.ConstitutionContext(constitution)

    @package.halt_on_reject(constitution)
    def commit(count: int, key: str = "caps.files") -> int:
        if count > context.require(key):
            raise package.PolicyReject("too many")
        return count

    assert (commit(3), commit.__name__, context.has("voice"), context.get("none", 1)) == (3, "commit", True, 1)
    for arguments in [(4,), (1, "caps.none")]:
        with pytest.raises(package.PolicyReject):
            commit(*arguments)


@both
def test_the_wrong_type_is_an_error(package: ModuleType, tmp_path: Path) -> None:
    maker = package.Constitution
    for make in (maker, maker.from_dict, maker.from_layers, package.ConstitutionContext, package.halt_on_reject):
        with pytest.raises(TypeError):
            make(["a"])
    with pytest.raises(FileNotFoundError):
        maker.from_yaml(tmp_path / "absent.yaml")
    (tmp_path / "list.yaml").write_text("- a\n")
    with pytest.raises(ValueError, match="map"):
        maker.from_yaml(tmp_path / "list.yaml")


def test_random_layers_merge_alike() -> None:
    dice = random.Random(0)
    texts = ["", "true", "no", "1", "a: b # c", '"\\\n\t', "é😀\u2028\x7f\x85\ufeff", "*x", "<<"]
    scalars = [None, True, False, 0, -7, 2**63, 0.1, 1e-9, *texts]

    def value(depth: int) -> object:
        kind = dice.randrange(4 if depth else 2)
        if kind < 2:
            return dice.choice(scalars)
        return [value(depth - 1) for _ in range(dice.randrange(3))] if kind == 2 else layer(depth - 1)

    def layer(depth: int) -> dict[str, object]:
        return {key: value(depth) for key in sorted(dice.sample(["a", "b", "c d", "on", "1"], dice.randrange(4)))}

    def spelt(found: object) -> object:
        if isinstance(found, dict):
            return {key: spelt(item) for key, item in found.items()}
        return [spelt(item) for item in found] if isinstance(found, list) else repr(found)

    with warnings.catch_warnings(action="ignore"):
        for layers in ([layer(3) for _ in range(3)] for _ in range(300)):
            assert spelt(meld_rules.merge_layers(*layers)) == spelt(constitution_overlay.merge_layers(*layers))


def test_where_ours_is_stricter(tmp_path: Path) -> None:
    file = tmp_path / "settings.yaml"
    for text, cause in [("push: no", "text, not a boolean"), ("a: 1\na: 2", "settings-duplicate-key")]:
        file.write_text(text)
        with pytest.raises(CompileError, match=cause):
            Constitution.from_yaml(file)
    with pytest.warns(UserWarning, match="from a map to a number"):
        assert Constitution.from_layers(BASE, {"caps": 1}).get("caps") == 1
    file.write_bytes("\ufeffvoice:\r\n  avoid: !append [deal]\r\n".encode())
    context = ConstitutionContext(Constitution.from_layers(BASE, file))
    context.get("voice.avoid").clear()
    assert context.get("voice.avoid") == ["bargain", "deal"]
