"""Spark's event logs.

`compression` and `events` stream a log. `plans` turns each query's plan into operators, `flow` follows expression ids
through them, `tables` names what they read and write, and `reader` gives one job for each application.
"""

from foreshock._readers.spark.reader import SparkReader

READER = SparkReader()
