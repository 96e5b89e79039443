"""The daily report of one home."""

import os
from datetime import datetime

from truecron.operations.abandoned import as_it_stands
from truecron.operations.context import Context
from truecron.reports.daily import DailyReport, build_report
from truecron.reports.daily.gathering import gather_runs


def make_report(context: Context, since: datetime, until: datetime, now: datetime) -> DailyReport:
    """A job that makes the report is left out of it, where it could only ever be `running`."""
    caller = os.environ.get("TRUECRON_RUN_ID")
    runs = gather_runs(context.db, context.settings, since, until)
    others = [as_it_stands(context.db, run) for run in runs if run.id != caller]
    return build_report(others, since, until, context.settings.zone, now=now)
