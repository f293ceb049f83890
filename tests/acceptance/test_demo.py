import subprocess
import sys

from support import REPO


def test_the_demo_shows_a_run_being_stopped_and_then_passing(tmp_path):
    command = [sys.executable, REPO / "examples" / "demo.py", "--under", tmp_path]
    demo = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600)

    assert demo.returncode == 0, demo.stdout + demo.stderr
    stopped, fixed = demo.stdout.split("3. A breaking edit")[1].split("4. The fix")
    assert "models/operations/open_orders.sql:19" in stopped
    assert "Fulfilment" in stopped
    fixed, beyond = fixed.split("5. Beyond dbt")
    beyond, before = beyond.split("6. Before dbt")
    assert "Completed successfully" in fixed
    assert "would break 2 consumers" in beyond
    assert "cell 3" in beyond
    assert "Sales by basket size" in beyond
    assert "Sales by channel" not in beyond
    assert "rename orders.shipping_cents to delivery_cents" in before
