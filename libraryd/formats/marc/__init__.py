"""MARC 21 and UNIMARC, as ISO 2709 or XML."""
