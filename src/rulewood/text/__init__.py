"""Parsing, printing and diagnostics for the rule language."""
