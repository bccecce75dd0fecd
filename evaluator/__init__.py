"""What primitives mean: abstract values, inference, kernels and the interpreter."""
