"""The learned model: `learning` tunes it by its evidence, and `choosing` settles what the evidence cannot tell."""
