"""The default learner: CART at a size that cross-validation chooses, then refined."""
