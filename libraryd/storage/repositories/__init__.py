"""One file for each noun: its statements, and the methods that a use case calls."""
