"""Real servers on loopback, for `make demo-airflow` and for the tests."""
