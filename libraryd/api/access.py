"""Who may call a route. Each route names its rule in its signature, as in `call: Staff`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from libraryd.api.call import Call
from libraryd.domain.errors import Forbidden, Unidentified
from libraryd.domain.keys import Role

HOW_TO_GET_A_KEY = (
    "Send a key as `Authorization: Bearer KEY`. Make one with `libraryd keys create NAME`, or "
    "under compose with `docker compose exec -T libraryd libraryd keys create NAME`."
)


@dataclass(frozen=True)
class Access:
    role: Role | None  # None: the route is open
    reads_key: bool = True

    async def __call__(self, call: Call) -> Call:
        scheme, _, secret = (call.header(b"authorization") or "").partition(" ")
        if scheme.lower() == "bearer" and self.reads_key:
            call.key = await call.library.keys.authenticate(secret.strip())
        if call.key:
            call.scope["access"]["key"] = call.key.name
        if self.role and not call.key:
            fault = "That key is unknown or revoked." if secret else "This needs a key."
            raise Unidentified("key_required", f"{fault} {HOW_TO_GET_A_KEY}")
        if self.role and call.key and not call.key.may_act_as(self.role):
            message = f"This needs a key that was made with `--role {self.role}`."
            raise Forbidden(f"{self.role}_required", message)
        return call


Anyone = Annotated[Call, Depends(Access(None, reads_key=False))]  # and so needs no database
AnyoneOrKey = Annotated[Call, Depends(Access(None))]  # a key, if sent, tells who is asking
Reader = Annotated[Call, Depends(Access("reader"))]
Staff = Annotated[Call, Depends(Access("staff"))]
Admin = Annotated[Call, Depends(Access("admin"))]
