"""These modules record a run, replay it under other conditions, and report only what they observed."""
