import random
import string

import pytest
import zxingcpp

from libraryd.formats.code128 import bars


def scanned(modules):
    row = bytes(0 if module == "1" else 255 for module in f"{'0' * 10}{modules}{'0' * 10}")
    image = memoryview(row * 8).cast("B", (8, len(row)))
    return zxingcpp.read_barcode(image, zxingcpp.BarcodeFormat.Code128).text


def test_a_decoder_reads_back_every_code():
    chance = random.Random(1)
    alphabet = string.digits * 20 + string.ascii_letters + string.punctuation + " "
    codes = ["".join(chance.choices(alphabet, k=chance.randint(1, 20))) for _ in range(500)]
    codes += [f"{start:02}{rest}" for start in range(100) for rest in ("", "1", "1234", "A")]
    assert [scanned(bars(code)) for code in codes] == codes


@pytest.mark.parametrize("code", ["书1", "Muñoz", "١٢٣٤"])
def test_what_it_cannot_hold_has_no_bars(code):
    assert bars(code) is None
