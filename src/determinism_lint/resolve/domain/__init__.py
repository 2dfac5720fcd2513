"""These modules hold the abstract domain: abstract values, the contexts that hold them, and the facts they leave."""
