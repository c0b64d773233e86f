"""Reasoning about every possible input: check, simplify, diff, merge."""
