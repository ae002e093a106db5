"""Swagger UI with no CDN. Every address is relative, so it works behind any proxy and prefix."""

from importlib.resources import files

from fastapi import HTTPException, Response
from fastapi.openapi.docs import get_swagger_ui_html

from libraryd.api.access import Anyone
from libraryd.api.routing import library_router

router = library_router("Docs")

_FOLDER = files("fastapi_swagger.resources")
_TYPES = {
    "swagger-ui-bundle.js": "text/javascript",
    "swagger-ui.css": "text/css",
    "favicon-32x32.png": "image/png",
}


@router.get("/docs", include_in_schema=False)
async def docs_page(call: Anyone) -> Response:
    return get_swagger_ui_html(
        title="libraryd",
        openapi_url="openapi.json",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="docs/favicon-32x32.png",
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )


@router.get("/docs/{name}", include_in_schema=False)
async def docs_file(call: Anyone, name: str) -> Response:
    if name not in _TYPES:
        raise HTTPException(404)
    headers = {"cache-control": "max-age=3600"}
    return Response((_FOLDER / name).read_bytes(), headers=headers, media_type=_TYPES[name])
