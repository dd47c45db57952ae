"""Parquet files and JSON manifests, addressed by what determines them."""
