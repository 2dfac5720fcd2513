"""Models of the standard functions, where it matters what passes through them."""

from determinism_lint.analysis.models import collections, objects, scalars, tasks

MODELS = {**collections.MODELS, **objects.MODELS, **scalars.MODELS, **tasks.MODELS}
