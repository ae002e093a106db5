from dataclasses import dataclass

from libraryd.api.access import Reader
from libraryd.api.routing import library_router
from libraryd.domain.keys import Role

router = library_router("Sessions")


@dataclass(frozen=True, slots=True)
class Identity:
    name: str
    role: Role


@router.get("/v1/sessions/current")
async def who_am_i(call: Reader) -> Identity:
    assert call.key
    return Identity(call.key.name, call.key.role)
