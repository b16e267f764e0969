"""One quadratic programme, and the engines that solve it."""
