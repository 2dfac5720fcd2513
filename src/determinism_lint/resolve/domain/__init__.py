"""The data of the points-to analysis: abstract values, the contexts that hold them, and the facts that they leave."""
