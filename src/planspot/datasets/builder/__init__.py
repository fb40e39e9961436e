"""The annotation engine, which turns an archive of layered drawings into a dataset."""
