"""Training. Only this package and `models` import PyTorch."""
