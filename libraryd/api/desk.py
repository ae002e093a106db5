"""Serves the pages: static files that use the same API as curl."""

import json
from pathlib import Path

from fastapi import HTTPException, Response

from libraryd.api.access import Anyone
from libraryd.api.routing import library_router

router = library_router("Desk")

_FOLDER = Path(__file__).parent.parent / "pages"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types lit-html"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",  # a page and its scripts must come from the same release
}


def _read_files() -> dict[str, bytes]:
    """Read once, so that an upgrade on disk does not reach the pages of a running server."""
    paths = [path for path in _FOLDER.rglob("*") if path.suffix in _TYPES]
    files = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in paths}
    languages = sorted(_FOLDER.glob("shared/languages/*.json"))
    names = {path.stem: json.loads(path.read_bytes())["name"] for path in languages}
    return files | {"shared/languages.json": json.dumps(names).encode()}


_FILES = _read_files()


def page_file(path: str) -> Response:
    if path not in _FILES:
        raise HTTPException(404)
    return Response(_FILES[path], headers=_HEADERS, media_type=_TYPES[Path(path).suffix])


@router.get("/desk", include_in_schema=False)
@router.get("/desk/{name:path}", include_in_schema=False)
async def desk_file(call: Anyone, name: str = "") -> Response:
    return page_file(f"desk/{name or 'index.html'}")


@router.get("/catalogue", include_in_schema=False)
@router.get("/catalogue/{name:path}", include_in_schema=False)
async def catalogue_file(call: Anyone, name: str = "") -> Response:
    return page_file(f"catalogue/{name or 'index.html'}")


@router.get("/shared/{name:path}", include_in_schema=False)
async def shared_file(call: Anyone, name: str) -> Response:
    return page_file(f"shared/{name}")
