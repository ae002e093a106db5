"""Files to rows and back. No database."""

import logging

logging.getLogger("pyBarcode").setLevel(logging.WARNING)  # or its import says it has no Pillow
