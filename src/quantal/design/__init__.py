"""Where to run trials: fixed plans and sequential experiments."""
