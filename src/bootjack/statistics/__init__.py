"""Pure functions of arrays: no files, no models, no Prefect."""
