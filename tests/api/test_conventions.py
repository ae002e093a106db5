"""What holds for every route: keys, bodies, errors, ids and lists."""

import re
from base64 import urlsafe_b64encode

import pytest

from tests.support.waiting import eventually
from tests.support.wire import wire

MIB = 2**20


async def test_a_request_without_a_key_is_told_how_to_get_one(desk):
    no_key = await desk.get("/v1/members", headers={"Authorization": ""})
    assert no_key.headers["www-authenticate"] == "Bearer"
    assert "libraryd keys create" in no_key.json()["detail"]


async def test_a_revoked_key_stops_working_on_another_instance_within_5_s(desk, start):
    await desk.read("/v1/members")
    await (await start()).library.keys.revoke("tester")

    async def is_refused():
        return (await desk.get("/v1/members")).status_code == 401

    assert await eventually(is_refused, timeout=5)


async def test_every_error_is_a_problem_with_the_requests_id(desk):
    for method, path, status, code in [
        ("GET", "/nowhere", 404, "not_found"),
        ("GET", "/v1/books/", 404, "not_found"),
        ("GET", "/docs/nothing", 404, "not_found"),
        ("POST", "/admin/shutdown", 404, "not_found"),
        ("GET", "/v1/books/1", 404, "book_not_found"),
        ("PUT", "/v1/books/1", 405, "method_not_allowed"),
        ("GET", "/admin/slow?seconds=61", 422, "invalid_request"),
        ("GET", "/admin/slow?seconds=nan", 422, "invalid_request"),
    ]:
        response = await desk.request(method, path)
        assert response.headers["content-type"] == "application/problem+json"
        problem = response.json()
        assert (response.status_code, problem["status"], problem["code"]) == (status, status, code)
        assert problem["request_id"] == response.headers["x-request-id"]
    assert (await desk.put("/v1/books/1")).headers["allow"] == "DELETE, GET, HEAD, PATCH"


async def test_a_callers_request_id_is_kept_if_it_is_plain(logs, desk):
    kept = await desk.get("/", headers={"X-Request-ID": "mine-1"})
    replaced = await desk.get("/", headers={"X-Request-ID": "not plain"})
    assert kept.headers["x-request-id"] == "mine-1"
    assert re.fullmatch("[0-9a-f]{24}", replaced.headers["x-request-id"])
    assert kept.json()["docs"] == "/docs"
    assert logs.events("request", request_id="mine-1", method="GET", route="/", status=200)


async def test_head_is_get_without_the_body(desk):
    head, get = await desk.head("/readyz"), await desk.get("/readyz")
    assert (head.status_code, head.content) == (200, b"")
    assert head.headers["content-length"] == get.headers["content-length"]


async def test_curls_form_is_read_as_json_and_creation_gives_a_location(desk):
    form = {"content-type": "application/x-www-form-urlencoded"}
    book = await desk.post("/v1/books", content='{"title": "A & B = 100%"}', headers=form)
    assert book.status_code == 201
    assert (await desk.read(book.headers["location"]))["title"] == "A & B = 100%"
    copy = await desk.post(f"{book.headers['location']}/copies", json={"barcode": "é/1 ?#%"})
    assert (await desk.read(copy.headers["location"]))["barcode"] == "é/1 ?#%"


async def test_a_malformed_body_gets_422_naming_each_field(desk):
    for path, body, fields in [
        ("books", '{"title": " ", "isbn": "123", "colour": 1}', {"title", "isbn", "colour"}),
        ("books", r'{"title": "a\u0000"}', {"title"}),
        ("books", r'{"title": "\ud800"}', {"body"}),
        ("books", r'{"title": "a", "\u0000": 1}', {"\0"}),
        ("books", '{"title": "a", "year": %s}' % ("9" * 30), {"year"}),
        ("books", '{"title": "a", "year": %s}' % ("9" * 5000), {"body"}),
        ("books", '{"title": "a", "year": "1813"}', {"year"}),
        ("books", '{"title": "a", "year": NaN}', {"body"}),
        ("books", '{"title": %s}' % ("[" * 1000 + "]" * 1000), {"title"}),
        ("books", "[" * 100_000, {"body"}),
        ("books", b"\xff\xfe", {"body"}),
        ("books", "", {"body"}),
        ("books", "[]", {"body"}),
        ("loans", '{"card": 1, "barcode": "b", "due_on": "9999-12-31"}', {"card", "due_on"}),
        ("loans", '{"card": "c", "barcode": "b", "loaned_on": "2026-02-30"}', {"loaned_on"}),
        ("holds", '{"card": "c", "book_id": 9223372036854775808}', {"book_id"}),
    ]:
        response = await desk.post(f"/v1/{path}", content=body)
        assert response.status_code == 422, body[:80]
        assert {error["field"] for error in response.json()["errors"]} == fields, body[:80]


async def test_a_malformed_address_gets_422(desk):
    for path in [
        f"/v1/books/{2**63}",
        "/v1/books?q=%00",
        "/v1/books?limit=501",
        "/v1/books?limit=0",
        "/v1/books?misspelt=1",
        "/v1/copies/%00",
        "/v1/loans?card=%00",
    ]:
        assert await desk.refusal("GET", path) == (422, "invalid_request"), path


async def test_a_body_may_be_one_mebibyte(desk):
    body = b'{"title": "Emma"}'.ljust(MIB)

    async def chunked():
        yield body
        yield b" "

    assert (await desk.post("/v1/books", content=body)).status_code == 201
    for too_large in (body + b" ", chunked()):
        response = await desk.post("/v1/books", content=too_large)
        assert (response.status_code, response.json()["code"]) == (413, "body_too_large")

    head = f"host: x\r\nauthorization: {desk.headers['authorization']}\r\ncontent-length: {2**40}"
    async with wire(desk.app.port, f"POST /v1/books HTTP/1.1\r\n{head}\r\n\r\n".encode()) as huge:
        assert (await huge.answer()).problem == (413, "body_too_large")


async def test_lists_come_in_pages_of_50(desk):
    ids = [(await desk.add_book())["id"] for _ in range(51)]
    assert len((await desk.read("/v1/books"))["items"]) == 50
    assert (await desk.read("/v1/books", limit=51))["next"] is None
    assert sorted(book["id"] for book in await desk.items("/v1/books", limit=7)) == ids


@pytest.mark.parametrize("status", ["open", "returned"])
async def test_a_forged_cursor_never_reaches_the_database_as_an_error(desk, status):
    keys = ["1", "-1", str(2**63), "null", "[]", '"a"', r'"\u0000"', '"0000-01-01"', "1e300"]
    forged = ["", "{}", "7", '"ab"', "[9,1]", "[-1,1]", "[" * 2000]
    forged += [f"[0,{key}{rest}]" for key in keys for rest in ("", ",1")]
    cursors = ["é", "\0", "a", *(urlsafe_b64encode(each.encode()).decode() for each in forged)]
    for path, query in [("books", {}), ("books", {"q": status}), ("loans", {"status": status})]:
        answers = [await desk.get(f"/v1/{path}", params={**query, "cursor": c}) for c in cursors]
        assert {answer.status_code for answer in answers} == {200, 422}
