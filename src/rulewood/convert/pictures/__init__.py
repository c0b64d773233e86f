"""Pictures of a tree, all drawn from one view of it."""
