"""The recommenders, and the one kernel that ranks for all of them."""
