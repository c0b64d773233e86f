"""The parts of the three-way merge."""
