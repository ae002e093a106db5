"""The parts of `scripts/drain-demo`. They use only the standard library."""
