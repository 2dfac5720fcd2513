"""Rewrites Python source in ways that must change no result."""

import ast
import io
import tokenize

# A search of the text has looked for each of these, or for a name that stands beside it in the source.
WORDS = (
    "while True: for else with async def class import * = None; (0.0) timedelta(0) gt=0 ge=1 pre=True mode='before' "
    'extra="forbid" Validator field_validator converter validate_default frozen=True Literal["a"] Enum auto() alias '
    "activity activities execute_activity @workflow.defn @workflow.run @workflow.entrypoint Worker run_worker "
    "workflow.logger __init_subclass__ Interceptor WorkflowInboundInterceptor patched imports_passed_through() "
    "DEFAULT_ENFORCE_DETERMINISM API_KEY 'token' random.seed(1) freezegun patch( getattr(self, cls( globals() "
    "__all__ >>> Flow() suppress TYPE_CHECKING __name__"
)


def relaid(text):
    """Returns the text with a comment on each line and each test in brackets. Every line keeps its number."""
    try:
        return _with_comments(_with_brackets(text))
    except SyntaxError:  # Some fixtures are broken on purpose, or need a later Python.
        return text


def _with_brackets(text):
    lines = text.encode().split(b"\n")
    tests = [node.test for node in ast.walk(ast.parse(text)) if isinstance(node, ast.If | ast.While)]
    brackets = [(test.lineno, test.col_offset, b"(") for test in tests]
    brackets += [(test.end_lineno, test.end_col_offset, b")") for test in tests]
    for row, column, bracket in sorted(brackets, reverse=True):
        lines[row - 1] = lines[row - 1][:column] + bracket + lines[row - 1][column:]
    return b"\n".join(lines).decode()


def _with_comments(text):
    lines = text.split("\n")
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    ends = {token.start[0] for token in tokens if token.type in (tokenize.NEWLINE, tokenize.NL)}
    commented = {token.start[0] for token in tokens if token.type == tokenize.COMMENT}
    for row in ends - commented:
        lines[row - 1] += f"  # {WORDS}"
    return "\n".join(lines)
