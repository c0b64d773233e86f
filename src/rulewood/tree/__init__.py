"""Frozen nodes, conditions and declarations, with walks that never recurse on depth."""
