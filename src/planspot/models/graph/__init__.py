"""The graph architecture, which the shipped model uses: one pass over a whole drawing."""
