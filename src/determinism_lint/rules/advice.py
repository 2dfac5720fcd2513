"""Words the help under a finding. A fix's planner adds the activity to write, or why there is no safe fix."""

import re

FILES, ENVIRONMENT = "DET201", "DET204"
MOVABLE = (FILES, "DET202", "DET203", ENVIRONMENT, "DET205")
_SECRET = re.compile(
    r"(?<![a-z])(?:secrets?|token|passw(?:or)?d|pass|(?:api)?key|credentials?|auth|dsn|pem"
    r"|(?:database|db|postgres|mysql|redis|amqp|broker|mongo|mongodb|webhook)_ur[il])(?![a-z])",
    re.IGNORECASE,
)


def names_a_secret(text: str) -> bool:
    return _SECRET.search(text) is not None


def way_out_of(code: str, usual: str, line: str) -> str:
    """Returns the remedy to offer. `line` is the source from the hazard to the end of its line."""
    is_secret = code == ENVIRONMENT and any(map(names_a_secret, re.findall(r"[\"'](\w+)[\"']", line)[:1]))
    return "move the code that uses this secret to an activity, and read it there" if is_secret else usual


def advice(way_out: str) -> str:
    return f"{way_out[0].upper()}{way_out[1:]}."
