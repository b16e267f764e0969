"""The kernels, the one quadratic programme, the engines that solve it, and one verification."""
