"""The algorithms that the paper does not have, and the re-rankers."""
