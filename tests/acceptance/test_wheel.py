import subprocess
import sys
import zipfile
from pathlib import Path

from support import REPO, require_program

PACKAGES = ("shared/foreshock", "airflow_plugin/foreshock_airflow", "dbt_package/dbt_foreshock")


def test_one_wheel_holds_all_three_packages_and_nothing_else(tmp_path):
    uv = require_program("uv", also_in=[Path(sys.executable).parent])
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable, "-o", tmp_path, REPO], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}

    folders = [REPO / package for package in PACKAGES]
    modules = {path.relative_to(folder.parent).as_posix() for folder in folders for path in folder.rglob("*.py")}
    assert {name.split("/")[0] for name in shipped} == {"foreshock", "foreshock_airflow", "dbt_foreshock"}
    page_source = "foreshock/_explorer/web/"
    data = {"foreshock/py.typed", "foreshock/_explorer/bundle/explorer.js", "foreshock/_explorer/bundle/explorer.css"}
    assert {name for name in modules if not name.startswith(page_source)} | data <= shipped
    assert not [name for name in shipped if name.startswith(page_source)]
