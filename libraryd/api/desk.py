"""Serves the desk page: static files that use the same API as curl."""

from pathlib import Path

from fastapi import HTTPException, Response

from libraryd.api.access import Anyone
from libraryd.api.routing import library_router

router = library_router("Desk")

_FOLDER = Path(__file__).parent.parent / "pages/desk"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",  # a page and its scripts must come from the same release
}
_FILES = {f.relative_to(_FOLDER).as_posix(): f for f in _FOLDER.rglob("*") if f.suffix in _TYPES}


@router.get("/desk", include_in_schema=False)
@router.get("/desk/{name:path}", include_in_schema=False)
async def desk_file(call: Anyone, name: str = "") -> Response:
    if not (file := _FILES.get(name or "index.html")):
        raise HTTPException(404)
    return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])
