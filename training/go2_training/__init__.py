"""Makes, imports and evaluates Go2 policies."""
