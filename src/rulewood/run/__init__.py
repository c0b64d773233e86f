"""Running rules on data: predict, explain, score, recount."""
