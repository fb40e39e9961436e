"""The on-disk format of a dataset: a manifest and Parquet shards."""
