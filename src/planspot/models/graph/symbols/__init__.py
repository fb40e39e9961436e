"""The symbol-level stage after the network: it proposes candidate symbols, classifies them and selects among them."""
