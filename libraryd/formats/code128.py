from barcode.codex import Code128


class _Code128(Code128):  # type: ignore[misc]
    def _try_to_optimize(self, encoded: list[int]) -> list[int]:
        """python-barcode 0.16 takes a leading 99 for a change of character set, and drops it."""
        return encoded if self.code.startswith("99") else super()._try_to_optimize(encoded)


def bars(code: str) -> str | None:
    """A 1 for each dark module and a 0 for each light one, without the quiet zones."""
    # The library would take ñ, ò, ó and ô for function keys.
    return _Code128(code).build()[0] if code.isascii() else None
