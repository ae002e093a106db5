"""What a copy is and where it stands."""

import csv
import io

SHELVED = {"call_number": "791.43 UP", "location": "Films", "price": 1250, "note": "3 discs"}
PRIVATE = {"price", "note", "last_seen_on"}


async def exported(desk, kind):
    text = (await desk.get(f"/v1/exports/{kind}")).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


async def test_details_are_kept_edited_and_exported(desk):
    details = {"format": "dvd", "subjects": ["Age; old", "Houses"], "other_titles": ["Oben"]}
    book = await desk.add_book("1", title="Up", series="Pixar", **details)
    assert details.items() <= (await desk.read(f"/v1/books/{book['id']}")).items()
    copy = await desk.send_ok("POST", f"/v1/books/{book['id']}/copies", barcode="2", **SHELVED)
    assert (SHELVED | {"type": "dvd", "for_loan": True}).items() <= copy.items()
    assert (await desk.send_ok("PATCH", "/v1/copies/1", type="short"))["type"] == "short"
    await desk.send_ok("PATCH", f"/v1/books/{book['id']}", format="film")
    copies = await desk.items(f"/v1/books/{book['id']}/copies")
    assert [copy["type"] for copy in copies] == ["short", "film"]
    first, second = await exported(desk, "books")
    assert (first["type"], first["price"], first["subjects"]) == ("short", "", "Age;; old; Houses")
    assert (second["type"], second["price"], second["for_loan"]) == ("", "12.50", "true")

    contact = {"group": "4B", "phone": "01632 960000", "address": "1 Lane\nTown", "note": "Twin"}
    await desk.add_member("pip", **contact)
    assert contact.items() <= (await desk.member("pip")).items()
    assert contact.items() <= (await exported(desk, "members"))[0].items()


async def test_without_a_key_neither_the_answer_nor_its_tag_tells_what_is_private(desk):
    book = await desk.add_book("1")
    no_key = {"Authorization": ""}
    before = await desk.get("/v1/copies/1", headers=no_key)
    whole = await desk.send_ok("PATCH", "/v1/copies/1", price=5, note="Torn")
    after = await desk.get("/v1/copies/1", headers=no_key)
    assert whole.keys() - after.json().keys() == PRIVATE
    assert after.headers["ETag"] == before.headers["ETag"]
    listed = await desk.get(f"/v1/books/{book['id']}/copies", headers=no_key)
    assert listed.json()["items"] == [after.json()]
    as_shown = {"If-Match": after.headers["ETag"]}
    for status in (200, 412):
        edit = await desk.patch("/v1/copies/1", json={"location": "Hall"}, headers=as_shown)
        assert edit.status_code == status
