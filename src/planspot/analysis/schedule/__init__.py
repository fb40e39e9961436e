"""The schedule: the quantities of one or more drawings, and the tables that every output shows of them."""
