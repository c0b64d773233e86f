"""Exports, imports and pictures."""
