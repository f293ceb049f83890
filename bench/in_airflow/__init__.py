"""The sides of measurements that run inside Airflow."""
