"""dbt imports every module named dbt_*. This one kills it after the Nth change that the hook makes to the store."""

import itertools
import os
import signal

from sqlalchemy import event
from sqlalchemy.engine import Engine

plugins = []
_moments = itertools.count()


def _pass_a_moment():
    if str(next(_moments)) == os.environ.get("DIE_AT"):
        os.kill(os.getpid(), signal.SIGKILL)


@event.listens_for(Engine, "after_cursor_execute")
def _after_statement(connection, cursor, statement, *_):
    if statement.startswith(("INSERT", "UPDATE", "DELETE")):
        _pass_a_moment()
