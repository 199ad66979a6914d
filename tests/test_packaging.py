import zipfile


def test_the_wheel_holds_py_typed_and_every_module_and_nothing_else(python, root, tmp_path):
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    python("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, root)
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    modules = {path.relative_to(root).as_posix() for path in (root / "probmodels").rglob("*.py")}
    assert held == modules | {"probmodels/py.typed"}
