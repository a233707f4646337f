"""The models as PyTorch trains them."""
