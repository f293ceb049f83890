import subprocess
import sys
import zipfile
from pathlib import Path

from support import REPO, require_program

PACKAGES = ("shared/foreshock", "airflow_plugin/foreshock_airflow", "dbt_package/dbt_foreshock")
DATA = {
    *("foreshock/py.typed", "foreshock_airflow/py.typed", "foreshock/foreshock.schema.json"),
    *(f"foreshock/_explorer/bundle/{name}" for name in ("explorer.js", "explorer.css", "NOTICES.txt")),
    *("dbt_foreshock/package/dbt_project.yml", "dbt_foreshock/package/macros/hooks.sql"),
}


def test_one_wheel_holds_all_three_packages_and_nothing_else(tmp_path):
    uv = require_program("uv", also_in=[Path(sys.executable).parent])
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable, "-o", tmp_path, REPO], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
        about = {name.partition(".dist-info/")[2]: name for name in archive.namelist()}
        assert b"License-Expression: Apache-2.0" in archive.read(about["METADATA"])
        assert {"licenses/LICENSE", "licenses/shared/foreshock/_explorer/bundle/NOTICES.txt"} <= set(about)

    folders = [REPO / package for package in PACKAGES]
    modules = {path.relative_to(folder.parent).as_posix() for folder in folders for path in folder.rglob("*.py")}
    assert {name.split("/")[0] for name in shipped} == {"foreshock", "foreshock_airflow", "dbt_foreshock"}
    page_source = "foreshock/_explorer/web/"
    assert {name for name in modules if not name.startswith(page_source)} | DATA <= shipped
    assert not [name for name in shipped if name.startswith(page_source)]
