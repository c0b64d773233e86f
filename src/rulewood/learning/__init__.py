"""Growing, pruning and updating trees."""
