"""From a file, loader, generator or Python object to features and a target."""
