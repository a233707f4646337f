"""segue as a retriever in other frameworks. Each module needs its framework installed."""
