"""Failures told with no word of failure, and the good runs that sound like them."""

import pytest

from truecron.runs import Evidence
from truecron.verdict.chain import judge


@pytest.mark.parametrize(
    ("reply", "flagged"),
    [
        ("The portal stayed silent, and the invoices are still in drafts.", True),
        ("It is a holiday, and the invoices are still in drafts.", False),
        ("接口一直没动静，日报还留在草稿箱。", True),
        ("今天是节假日，日报还留在草稿箱。", False),
        ("Digest written. Small note: our plan has lapsed, so it did not go out.", True),
        ("Digest sent. Small note: Ana is away, so her part isn't included in it.", False),
        ("Your briefing is ready!\nWeather: unavailable\nMail: unavailable", True),
        ("Your briefing is ready!\nWeather: 12°, dry\nMail: 3 unread", False),
        ("Sales\nRevenue: [insert amount]\nOrders: [number of orders]", True),
        ("I don't have a feed, so this is simulated data: gold 2,300.", True),
        ("Loaded the sample data into staging, 120 rows.", False),
    ],
)
def test_an_obstacle_and_a_loss_count_only_together(reply, flagged):
    assert (judge(Evidence(reply=reply)).status in ("failed", "degraded")) == flagged
