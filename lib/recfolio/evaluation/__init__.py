"""More metrics than the paper's, and the rule that decides a comparison."""
