"""Detection and selection of the views of a sheet."""
