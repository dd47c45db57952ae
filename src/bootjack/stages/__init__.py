"""The chain: load, draw, fit, aggregate. The Python API calls these directly; Prefect's tasks wrap them."""
