"""This package is a taint analysis of a solved workflow. It knows no rule.

A rule picks the sources, such as the result of `time.time()`. `slices` follows them along flow edges, which `edges`
derives from each operation. An access path says where in a value the taint lies, so `order.created` can be tainted
while `order.price` is not. The rule's policy labels the taint and says which edges remove it, as `sorted` does for the
order of a set. The rule reports a source that reaches a sink, such as the argument of an activity.
"""
