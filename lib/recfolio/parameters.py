"""A notebook's parameters cell."""

import ast


def assignments(source: str) -> dict[str, ast.expr]:
    """The plain assignments of a parameters cell."""
    nodes = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return {t.id: node.value for node in nodes for t in node.targets if isinstance(t, ast.Name)}
