"""The replay checker: it records a run, replays it in changed worlds, and reports only what it observed."""
