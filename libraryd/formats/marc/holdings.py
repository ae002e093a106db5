"""Picks the copies out of a record. Each system has its own field for them, and its own letters."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from pymarc import Field, Record

from libraryd.formats.books import STATUSES
from libraryd.formats.marc.text import Found, parts

# A scheme gives each of our fields its subfields. Those of a call number or a note are joined, in
# the order given; of the others, the first that is there counts.
Scheme = Mapping[str, str]

_MARC21: Scheme = {"barcode": "p", "call_number": "khijm", "location": "cb", "note": "3zx"}
_FOLLETT: Scheme = {**_MARC21, "price": "9"}
_EVERGREEN: Scheme = {
    **_MARC21,
    "location": "c",
    "type": "g",
    "price": "y",
    "status": "z",
    "note": "",
}
_ITEM: Scheme = {"barcode": "p", "location": "l", "price": "c", "status": "j", "note": "3hzx"}
_SHELVED: Scheme = {"barcode": "i", "location": "l", "type": "t", "price": "p", "volume": "v"}
_SIERRA: Scheme = {**_SHELVED, "call_number": "dab", "status": "sk", "note": "mn"}
_SYMPHONY: Scheme = {**_SHELVED, "call_number": "a", "status": "k", "for_loan": "r", "note": "o"}
_KOHA: Scheme = {
    **{"barcode": "p", "call_number": "o", "location": "c", "type": "y", "price": "vg"},
    **{"volume": "h", "note": "3zx", "withdrawn": "0", "lost": "1", "not_for_loan": "7"},
}
_UNIMARC: Scheme = {
    **{"barcode": "f", "call_number": "k", "location": "e", "type": "r", "price": "gp"},
    **{"volume": "v", "note": "uz", "withdrawn": "03", "lost": "2", "not_for_loan": "o"},
}
_SCHEMES = {"852": _FOLLETT, "876": _ITEM, "949": _SIERRA, "952": _KOHA, "995": _UNIMARC}
_ALWAYS_A_COPY = ("952", "995")  # the others may say only where a title stands
_JOINED = {"call_number": " ", "note": "; "}

_EVERGREEN_FLAGS = re.compile("(non)?(circulating|reference)|(un)?holdable|hidden|visible")
_FOLLETT_NOTE = re.compile("FSC@|FUND:|COPYID:")
_SYMPHONY_NOTE = re.compile(r"^\.[A-Z]+\. *")
_KEPT_IN = re.compile(
    "non-?circulating|not for loan|(in[- ])?(lib(rary)?|building|room) use only|reference only",
    re.IGNORECASE,
)
_SIERRA_STATUSES = {"-": "available", "!": "available", "m": "lost", "$": "lost", "w": "withdrawn"}


class Holdings:
    """`chosen` gives a field of ours a tag and a subfield, or None to leave it out."""

    def __init__(self, chosen: Mapping[str, tuple[str, str] | None], decimals: int) -> None:
        self._chosen = chosen
        self._decimals = decimals
        barcode = chosen.get("barcode")
        self._tags = {*_SCHEMES, *barcode[:1]} if barcode else set(_SCHEMES)
        self.used: set[tuple[str, str]] = set()

    def copies(self, record: Record) -> list[Found]:
        fields = [(field, self._read(field)) for field in record.get_fields(*self._tags)]
        shelves = [each for each in fields if each[0].tag == "852"]
        places = _places(shelves)
        by_barcode: dict[str, Found] = {}
        unlabelled = []
        for field, found in fields:
            if "barcode" not in found and field.tag in _ALWAYS_A_COPY:
                unlabelled.append(found)
            for label, barcode in found.get("barcode", ()):
                copy = by_barcode.setdefault(barcode, {"barcode": [(label, barcode)]})
                shelf = {} if field.tag == "852" else places.get(_link(field), places.get(None, {}))
                by_barcode[barcode] = shelf | found | copy
        copies = [*by_barcode.values(), *unlabelled] or [found for _, found in shelves] or [{}]
        elsewhere = dict(self._chosen_elsewhere(record))
        return [copy | elsewhere for copy in copies]

    def _scheme(self, field: Field) -> Scheme:
        scheme = _SCHEMES.get(field.tag, {})
        if field.tag == "852" and _is_evergreens(field):
            scheme = _EVERGREEN
        elif field.tag in ("945", "949", "999"):
            # Symphony names the classification in $w, where Sierra may count this year's loans.
            scheme = _SYMPHONY if field.get("w", "")[:1].isalpha() else _SIERRA
        own = {name: codes for name, codes in scheme.items() if name not in self._chosen}
        return own | {
            n: place[1] for n, place in self._chosen.items() if place and place[0] == field.tag
        }

    def _read(self, field: Field) -> Found:
        found: Found = {}
        for name, codes in self._scheme(field).items():
            present = [(code, text) for code in codes for text in parts(field, code)]
            if name == "note":
                present = [(code, text) for code, text in present if not _FOLLETT_NOTE.match(text)]
            elif present and name not in _JOINED:
                present = [each for each in present if each[0] == present[0][0]]
            self.used.update((field.tag, code) for code, _ in present)
            labelled = [(f"{field.tag} ${code}", text) for code, text in present]
            if labelled and name in _JOINED:
                labelled = [(labelled[0][0], _JOINED[name].join(text for _, text in labelled))]
            if labelled:
                found[name] = labelled
        self._interpret(field, found)
        return found

    def _interpret(self, field: Field, found: Found) -> None:
        """Turns each system's codes into words that a table might hold."""
        for label, text in found.pop("price", ())[:1]:
            if label == "852 $9":  # Follett's is "p12.95", or else "1295"
                text = text.lstrip("pP").upper()
                text = str(Decimal(text).scaleb(-self._decimals)) if text.isdecimal() else text
            if re.search("[1-9]", text):  # these systems write 0 for a price that is not known
                found["price"] = [(label, text)]
        for label, text in found.pop("status", ())[:1]:
            name = _SIERRA_STATUSES.get(
                text.lower(), text.lower().replace("checkedout", "checked out")
            )
            if name == "o":  # Sierra's "library use only"
                found["for_loan"] = [(label, "no")]
            elif name in STATUSES or "status" in self._chosen:
                found["status"] = [(label, name)]
            elif [(label, text)] != [(label, own) for _, own in found.get("location", ())]:
                _add_note(found, label, text if len(text) > 1 else f"status {text}")
        for label, text in found.pop("volume", ())[:1]:
            _add_note(found, label, f"vol. {text}" if text.isdecimal() else text)
        for label, text in found.get("note", ()):
            found["note"] = [(label, _SYMPHONY_NOTE.sub("", text))]
        for code, text in field.subfields if field.tag in ("852", "876") else ():
            if code in ("h", "x", "z") and _KEPT_IN.fullmatch(text.strip(" .")):
                found["for_loan"] = [(f"{field.tag} ${code}", "no")]
                self.used.add((field.tag, code))
            elif code == "x" and (kind := re.match(r"FSC.*?@a([^@]+)", text)):
                if kind[1] not in ("R", "Regular"):
                    found.setdefault("type", [("852 $x", kind[1])])
                self.used.add((field.tag, code))
        # In the French standard for 995, $o is "p" for a copy that is lent.
        if field.tag == "995" and found.get("not_for_loan") == [("995 $o", "p")]:
            del found["not_for_loan"]

    def _chosen_elsewhere(self, record: Record) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Such as a call number in 082, which is then every copy's."""
        for name, place in self._chosen.items():
            if place and place[0] not in self._tags:
                yield name, chosen_texts(record, place)


def chosen_texts(record: Record, place: tuple[str, str]) -> list[tuple[str, str]]:
    tag, code = place
    return [(f"{tag} ${code}", t) for field in record.get_fields(tag) for t in parts(field, code)]


def _is_evergreens(field: Field) -> bool:
    flags = any(map(_EVERGREEN_FLAGS.fullmatch, field.get_subfields("x")))
    return "j" in field and "h" not in field and (flags or "y" in field or "g" in field)


def _link(field: Field) -> str:
    return field.get("8", "").partition(".")[0] or field.get("3", "")


def _places(shelves: list[tuple[Field, Found]]) -> dict[str | None, Found]:
    """What the 852s agree on: those with each link in $8 or $3, and under None all of them."""
    places: dict[str | None, Found] = {}
    for field, found in shelves:
        own: Found = {
            name: found[name] for name in ("call_number", "location", "for_loan") if name in found
        }
        for link in (_link(field), None):
            places[link] = {n: v for n, v in places.get(link, own).items() if own.get(n) == v}
    return places


def _add_note(found: Found, label: str, text: str) -> None:
    earlier = [_SYMPHONY_NOTE.sub("", note) for _, note in found.get("note", ())]
    found["note"] = [(label, "; ".join([text, *earlier]))]
