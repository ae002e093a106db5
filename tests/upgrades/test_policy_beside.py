"""The last release, running beside, neither trips over nor undoes what it does not know."""

from datetime import UTC, datetime, timedelta

from tests.support.desk import Desk
from tests.support.lending import listed, owes, renew, stock
from tests.upgrades.release import SAID, last_release


async def test_newer_terms_fines_and_notices_outlast_it(old_library, serve, start, clock):
    clock.now = datetime.now(UTC)
    added = {
        "name": "Hill School",
        "types": {"dvd": {"loan_days": 7}},
        "categories": {"pupil": {"loan_days": 3, "due_by": "2999-01-01", "types": {"cd": {}}}},
        "notices": {"due_soon_days": 1, "overdue_days": [1, 5], "texts": {"overdue": "{title}"}},
    }
    long_ago = str(clock.now.date() - timedelta(60))
    with last_release() as command:
        port = serve(command=[*command, "serve"], scan_interval=0.2).ready().port
        app = await start()
        async with Desk(port, SAID["key"]) as old, Desk(app.port, SAID["key"]) as new:
            await new.set_policy(**added)
            await old.set_policy(fine_per_day=10, fine_cap=50, grace_days=0)
            policy = await new.read("/v1/policy")
            assert policy == policy | added | {"fine_cap": 50}

            await stock(new, "beside", "beside")
            loan = await old.lend("beside", "beside", loaned_on=long_ago)
            await app.scanner.scan()
            assert await listed(new, "/v1/notices", "step", card="beside") == [2]
            assert await listed(old, "/v1/notices", "kind", card="beside") == ["overdue"]

            await renew(new, loan)
            await new.send_ok("PATCH", f"/v1/loans/{loan['id']}", due_on="2999-01-01")
            await new.send_ok("PATCH", "/v1/policy?apply_to_open_loans=true", fine_per_day=0)
            await old.take_back("beside")
            assert await owes(old, "beside") == (50, 0)
            assert len(await old.items("/v1/copies/beside/history")) == 5
