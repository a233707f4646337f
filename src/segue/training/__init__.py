"""One trainer, and what each model learns from."""
