"""Runs a service: signals, a stop budget, an ordered stop, HTTP, jobs, logs and telemetry.

It imports nothing from outside this folder but libraries, so another service can copy it whole.
Begin at `service.run`.
"""
