"""A file that the last release imported adds nothing now, though more of it is read."""

import subprocess
from asyncio import to_thread

from tests.formats.files import marc_record
from tests.support.lending import counts, upload
from tests.support.process import environment
from tests.upgrades.release import last_release

RECORD = marc_record(
    *("100 $aHenry$bVIII", "245 $a\x98The \x9cletters.", "264.4 $c©1988", "264.1 $c1990"),
    *("700 $aQuill, Tove", "949 $i1", "949 $i2"),
)
TABLE = """title,subtitle,format,copies,Auteur,barcode
Rivers,Asia,,2,Lind,
Rivers,Africa,,1,Lind,
Kim,,DVD,,,
Kim,,,,,
Le\xa0Café,,,,,
Walden,,,3,,
Heidi,,,,,a7
Ivanhoe,,,,,A7
"""
FILES = [
    ("books", RECORD.as_marc()),
    ("books", TABLE.encode()),
    ("members", "name,class\nJo March,5A\nJo March,5B\nAmy\xa0March,5A\n".encode()),
]


async def test_its_rows_still_match(database_url, open_desk):
    settings = environment({"database_url": database_url})
    with last_release() as command:
        for kind, content in FILES:
            importing = [*command, "import", kind, "-"]
            await to_thread(subprocess.run, importing, input=content, env=settings, check=True)
    desk = await open_desk()
    for kind, content in FILES:
        created, matched, rejected = counts(await upload(desk, kind, content))
        assert (created, rejected) == (0, 0) and matched
    assert counts(await upload(desk, "books", "title,format\nHeidi,DVD\n")) == (1, 0, 0)
    moved = await upload(desk, "members", "name,class\nAmy March,6A\n", update=True)
    assert moved["updated"] == 1
