"""A stored run as plots and as one HTML page. Nothing here needs the model."""
