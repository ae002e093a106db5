"""An XML parser for files from outside."""

from collections.abc import Callable
from xml.parsers import expat

from libraryd.formats import limits
from libraryd.formats.refusals import too_large, unreadable

Visit = Callable[[str, dict[str, str]], None]


def new_parser(start: Visit, end: Callable[[str], None] | None = None) -> expat.XMLParserType:
    """Refuses deep nesting, and entities, which can expand without bound or name other files."""
    depth = 0

    def on_start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > limits.MAX_XML_DEPTH:
            raise too_large(f"The file's XML is nested over {limits.MAX_XML_DEPTH} deep.")
        start(local_name(name), attributes)

    def on_end(name: str) -> None:
        nonlocal depth
        depth -= 1
        if end:
            end(local_name(name))

    parser = expat.ParserCreate(namespace_separator="}")
    parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
    parser.EntityDeclHandler = _refuse_entity
    return parser


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _refuse_entity(*_declaration: object) -> None:
    raise unreadable("The file declares XML entities, which are not read. Export it without them.")
