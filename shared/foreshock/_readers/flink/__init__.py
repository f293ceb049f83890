"""Flink SQL scripts. `sql_files` hands them over, since only a script's neighbours may show that it is one."""
