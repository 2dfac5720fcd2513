import importlib
import importlib.util
import inspect
import re
import subprocess
import sys
import warnings

import pytest

from determinism_lint.catalog import Ban, load_catalog
from determinism_lint.catalog.loader import built_in_entries
from determinism_lint.catalog.patterns import CALL, ITEM, check_pattern, expand, steps_of, with_step
from determinism_lint.catalog.roles import ROLES
from determinism_lint.descriptions import RULES
from determinism_lint.errors import UsageError

ENTRIES = built_in_entries()
PATTERNS = [
    *(pattern for pattern, _ in ENTRIES.bans),
    *ENTRIES.trusted,
    *(pattern for pattern, _ in ENTRIES.trusted_calls),
    *(side for row in ENTRIES.same for side in row),
]


@pytest.fixture
def user_catalog(tmp_path):
    def load(content):
        path = tmp_path / "ours.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_catalog((str(path),))

    return load


def codes(catalog, name):
    return [ban.code for ban in catalog.bans(catalog.canonical(name))]


# Patterns


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("a.b", ["a.b"]),
        ("a.{b,c}{,_ns}", ["a.b", "a.b_ns", "a.c", "a.c_ns"]),
        ("{a,b.{c,d}}().e", ["a().e", "b.c().e", "b.d().e"]),
        ("a.{b, c} {, ()}", ["a.b", "a.b()", "a.c", "a.c()"]),
    ],
)
def test_braces_expand_in_written_order(pattern, names):
    assert list(expand(pattern)) == names


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("acme.*", ["acme.get"], ["acme", "acme.a.get", "acme()", "acmes.get"]),
        ("acme.read_*", ["acme.read_csv"], ["acme.read", "acme.unread_csv"]),
        ("acme.C().**", ["acme.C().get", "acme.C().a.b.c"], ["acme.C()", "acme.C().get().json", "acme.C().a[].b"]),
        ("acme.**.send", ["acme.a.send", "acme.a.b.send"], ["acme.send", "acme.a.send.later"]),
        ("acme.C()[].get", ["acme.C()[].get"], ["acme.C().get", "acme.C()().get"]),
        ("acme_*.send", ["acme_mail.send"], ["acme.send"]),
    ],
)
def test_wildcards(user_catalog, pattern, matching, others):
    catalog = user_catalog(f"ban:\n  DET202:\n    - {pattern}")
    assert [name for name in matching + others if catalog.bans(name)] == matching


def test_the_most_specific_ban_wins(user_catalog):
    catalog = user_catalog("ban: {DET201: [acme.**], DET202: [acme.*], DET203: [acme.get_*], DET204: [acme.get_env]}")
    names = ["acme.a.b", "acme.send", "acme.get_row", "acme.get_env"]
    assert [codes(catalog, name) for name in names] == [["DET201"], ["DET202"], ["DET203"], ["DET204"]]


def test_conditional_rows_keep_their_order():
    assert load_catalog().bans("time.localtime") == (Ban("DET101", unless_argument=(0,)), Ban("DET105"))


# Users' files


def test_every_form_of_ban_is_read(user_catalog):
    catalog = user_catalog(
        """
        ban:
          DET204:
            - {name: acme.flags, when: read}
            - {name: acme.region, unless-argument: [0, host]}
            - {name: acme.dump, if-argument: [path]}
        """
    )
    assert catalog.bans("acme.flags") == (Ban("DET204", "read"),)
    assert catalog.bans("acme.region") == (Ban("DET204", unless_argument=(0, "host")),)
    assert catalog.bans("acme.dump") == (Ban("DET204", if_argument=("path",)),)


def test_trust_beats_any_ban(user_catalog):
    catalog = user_catalog("ban: {DET202: [acme.send]}\ntrust: [acme.**, time.monotonic]")
    assert catalog.is_trusted("acme.send")
    assert codes(catalog, "acme.send") == codes(catalog, "time.monotonic") == []
    assert codes(catalog, "time.time") == ["DET101"]


def test_a_users_ban_beats_built_in_bans_and_trust(user_catalog):
    assert load_catalog().is_trusted("redis.Redis().pipeline")
    catalog = user_catalog("ban: {DET202: [redis.Redis().*, time.*]}")
    assert not catalog.is_trusted("redis.Redis().pipeline")
    assert codes(catalog, "redis.Redis().pipeline") == codes(catalog, "time.time") == ["DET202"]


def test_a_trusted_call_gives_way_to_a_users_ban(user_catalog):
    assert [row.if_text for row in load_catalog().trusted_calls("sqlite3.connect")] == [":memory:"]
    assert user_catalog("ban: {DET203: [sqlite3.connect]}").trusted_calls("sqlite3.connect") == ()
    ours = user_catalog("trust: [{name: httpx2.Client, if-argument: [transport]}]")
    assert ours.trusted_calls("httpx.Client") == (Ban("", if_argument=("transport",)),)


def test_the_sandbox_refuses_some_spellings_only():
    names = ["builtins.open", "io.open", "time.time", "time.strftime", "os.getenv", "os.stat", "random.Random"]
    refused = [name for name in names if "sandbox-refuses" in load_catalog().roles(name)]
    assert refused == ["builtins.open", "time.time", "os.getenv"]


def test_users_may_write_any_spelling(user_catalog):
    catalog = user_catalog(
        """
        trust: [requests.sessions.Session().head]
        same:
          acme.home(): pathlib.PosixPath()
          pathlib.PosixPath().sibling(): pathlib.Path()
        """
    )
    assert catalog.is_trusted("requests.Session().head")
    assert codes(catalog, "acme.home().sibling().read_text") == ["DET201"]


@pytest.mark.parametrize(
    ("role", "message"),
    [
        ("loging", "unknown role 'loging'; did you mean 'logging'"),
        ("issues invoice", "unknown"),
        ("runs as", "unknown"),
    ],
)
def test_an_unknown_role_is_refused_with_its_line(role, message, user_catalog):
    with pytest.raises(UsageError, match=f":3: {message}"):
        user_catalog(f"roles:\n  runs method check: [acme.submit]\n  {role}: [acme.audit]")


def test_each_listed_role_is_played_by_a_built_in_name():
    played = {role for _, role in ENTRIES.roles}
    patterns = [re.sub(r"\b[A-Z]+$", ".+", role) for role in ROLES]
    assert [each for each in patterns if not any(re.fullmatch(each, role) for role in played)] == []


def test_a_name_has_the_roles_of_every_matching_pattern(user_catalog):
    catalog = user_catalog("roles: {logging: [acme.**], cached: [acme.memo]}")
    assert catalog.roles("acme.memo") == {"logging", "cached"}
    assert catalog.roles("other.memo") == frozenset()


def test_known_packages(user_catalog):
    names = ["json.dumps", "httpx.URL", "acme.anything", "acme().x"]
    assert [load_catalog().knows(name) for name in names] == [True, True, False, False]
    assert all(map(user_catalog("trust: [acme.send]").knows, names))


def test_plain_bans_are_unconditional_and_importable(user_catalog):
    plain = user_catalog("trust: [time.monotonic]").plain_bans()
    assert plain["time.time"] == "DET101"
    assert plain["os.environ"] == "DET204"
    assert plain["secrets.SystemRandom"] == "DET103"
    assert not {"time.monotonic", "time.localtime", "random.Random", "logging.basicConfig", "builtins.open"} & {*plain}
    assert all(name.replace(".", "").isidentifier() for name in plain)


def test_a_file_is_read_again_only_when_it_changes(user_catalog):
    first = user_catalog("trust: [acme.a]")
    assert user_catalog("trust: [acme.a]") is first
    assert user_catalog("trust: [acme.b]").is_trusted("acme.b")


def test_bom_and_crlf(user_catalog):
    assert user_catalog(b"\xef\xbb\xbftrust:\r\n  - acme.send\r\n").is_trusted("acme.send")


@pytest.mark.parametrize("content", ["", "# nothing yet", "ban:\ntrust:\n", "ban:\n  DET101:\n"])
def test_empty_files_and_sections_change_nothing(user_catalog, content):
    assert user_catalog(content).plain_bans() == load_catalog().plain_bans()


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("trust: []\nbans: {}", ":2: unknown key 'bans'"),
        ("ban:\n  DET999: [a.b]", ":2: unknown code 'DET999'"),
        ("ban: {DET301: [a.b]}", "unknown code 'DET301'"),
        ("ban:\n  DET101: [a.b]\n  DET101: [a.c]", ":3: 'DET101' is given twice"),
        ("- a.b", "expected a mapping"),
        ("trust: a.b", "expected a list"),
        ("trust:\n  - {a,b}", "quote a pattern"),
        ("trust: ['a.{b']", "never closed"),
        ("trust: ['a.b}']", "bad pattern"),
        ("trust: [a.b(1)]", "bad pattern"),
        ("trust: [a..b]", "bad pattern"),
        ("trust: ['']", "bad pattern"),
        ('trust: ["a\\nb"]', "bad pattern"),
        (f"trust: ['a{'{b,c}' * 40}']", "alternatives"),
        ("same: {a.b: c.*}", "without wildcards"),
        ("ban: {DET101: [{when: read}]}", "no `name`"),
        ("ban: {DET101: [{name: a, unless: [0]}]}", "unknown key 'unless'"),
        ("ban: {DET101: [{name: a, when: never}]}", "not 'never'"),
        ("ban: {DET101: [{name: a, unless-argument: [-1]}]}", "'-1' is neither"),
        ("ban: {DET101: [{name: a, when: read, unless-argument: [0]}]}", "cannot depend on arguments"),
        ("ban: {DET101: [{name: a, if-text: now}]}", "needs `if-argument`"),
        ("ban: {DET101: [{name: a, unless-argument: [0], unless-text: '('}]}", "bad regular expression"),
        ("trust: [{name: a, when: read}]", "unknown key 'when'"),
        ("trust: [a\nban: {}", "invalid YAML"),
        (b"trust: [\xff]", "invalid YAML"),
        ("[" * 600, "nested too deeply"),
        ("!!python/object/apply:builtins.dict []", "expected a mapping"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_file_gives_one_line_that_names_it(user_catalog, content, fault):
    with pytest.raises(UsageError) as raised:
        user_catalog(content)
    [line] = str(raised.value).splitlines()
    assert "ours.yaml" in line
    assert fault in line


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"gone\.yaml: cannot read"):
        load_catalog((str(tmp_path / "gone.yaml"),))


# The built-in rows


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("datetime.datetime().now", "DET101"),
        ("uuid.uuid4", "DET102"),
        ("mistralai.workflows.plugins.mistralai.TodoListItem().id", "DET102"),
        ("secrets.SystemRandom().choice", "DET103"),
        ("datetime.datetime.fromisoformat().replace().astimezone", "DET105"),
        ("pathlib.PosixPath().parent.__truediv__().with_suffix().read_text", "DET201"),
        ("anyio.Path().read_text", "DET201"),
        ("requests.session().get", "DET202"),
        ("openai.AsyncOpenAI().with_options().chat.completions.create", "DET202"),
        ("mistralai.client.Mistral().chat.complete_async", "DET202"),
        ("boto3.Session().resource().Table().put_item", "DET202"),
        ("temporalio.client.Client.connect().get_workflow_handle().signal", "DET202"),
        ("dapr.clients.DaprClient().invoke_binding", "DET202"),
        ("dapr.clients.DaprClient().get_state", "DET203"),
        ("pymongo.MongoClient()[][].find_one", "DET203"),
        ("motor.motor_asyncio.AsyncIOMotorClient().shop.orders.insert_one", "DET203"),
        ("sqlalchemy.orm.sessionmaker()().query().filter().all", "DET203"),
        ("django.db.models.Model.objects.filter().order_by().__iter__", "DET203"),
        ("django.db.models.Model.objects.get().save", "DET203"),
        ("redis.asyncio.from_url().get", "DET203"),
        ("pathlib.Path.home", "DET204"),
        ("pydantic_settings.BaseSettings", "DET204"),
        ("asyncio.create_subprocess_exec", "DET205"),
        ("asyncio.get_running_loop().run_in_executor", "DET206"),
    ],
)
def test_hazards(name, code):
    assert codes(load_catalog(), name) == [code]


@pytest.mark.parametrize(
    "name",
    [
        "asyncio.get_running_loop().time",
        "uuid.uuid5",
        "random.Random().random",
        "numpy.random.default_rng().normal",
        "os.path.join",
        "pathlib.Path().with_suffix",
        "pathlib.Path().read_text().replace",
        "builtins.open().read",
        "httpx.HTTPError",
        "httpx.Client().build_request",
        "httpx.Client().get().json",
        "aiohttp.ClientTimeout",
        "openai.types.chat.ChatCompletion",
        "mistralai.client.models.UserMessage",
        "mistralai.workflows.plugins.mistralai.TodoListItem",
        "mistralai.workflows.plugins.mistralai.Runner.run",
        "agents.Runner.run",
        "sqlalchemy.select",
        "django.db.models.Model.objects.filter",
        "threading.Lock",
    ],
)
def test_look_alikes(name):
    assert codes(load_catalog(), name) == []


def test_built_in_patterns_are_well_formed():
    for pattern in PATTERNS + [pattern for pattern, _ in ENTRIES.roles]:
        try:
            check_pattern(pattern)
        except ValueError as error:
            pytest.fail(f"{pattern}: {error}")


def test_no_built_in_row_is_hidden_by_another():
    catalog = load_catalog()

    def spelled(pattern):
        return [catalog.canonical(name) for name in expand(pattern)]

    hidden = [name for pattern, ban in ENTRIES.bans for name in spelled(pattern) if ban not in catalog.bans(name)]
    hidden += [name for pattern in ENTRIES.trusted for name in spelled(pattern) if not catalog.is_trusted(name)]
    hidden += [name for pattern, role in ENTRIES.roles for name in spelled(pattern) if role not in catalog.roles(name)]
    hidden += [pattern for pattern, target in ENTRIES.same if set(spelled(pattern)) != {target}]
    hidden += [target for _, target in ENTRIES.same if catalog.canonical(target) != target]
    assert hidden == []


# The standard library

# The minor versions of Python 3 that have a name, where some supported version lacks it.
ONLY_IN_VERSIONS = {
    "{crypt,nntplib,telnetlib}": range(13),
    "{random.binomialvariate,os.path.isjunction,pathlib.Path.{is_junction,walk,with_segments}}": range(12, 100),
    "{dbm.sqlite3,os.process_cpu_count,pathlib.Path.from_uri,statistics.kde_random}": range(13, 100),
    "{compression,concurrent.interpreters,concurrent.futures.InterpreterPoolExecutor}": range(14, 100),
    "{os.reload_environ,uuid.uuid{6,7,8},pathlib.Path.{copy,copy_into,move,move_into,info}}": range(14, 100),
    "asyncio.get_event_loop_policy": range(16),
    "locale.getdefaultlocale": range(15),
}
VERSIONS_OF = {name: versions for pattern, versions in ONLY_IN_VERSIONS.items() for name in expand(pattern)}
IN_PASTED_SNIPPETS = {f"datetime.datetime.{name}" for name in ("datetime", "timedelta", "timezone", "UTC")}
NOT_ON_LINUX = {*expand("{os.{startfile,listdrives,listmounts,listvolumes},select.kqueue}")}
# Present only if the C library that the interpreter was built against had them.
NOT_IN_EVERY_BUILD = {*expand("os.{copy_file_range,memfd_create,getrandom,preadv,pwritev}")}
STANDARD_PACKAGES = sys.stdlib_module_names | {name for name in VERSIONS_OF if "." not in name}
# The classes of the results whose methods have rows.
RESULT_CLASSES = {
    "asyncio.get_event_loop": "asyncio.AbstractEventLoop",
    "multiprocessing.Pool": "multiprocessing.pool.Pool",
    "multiprocessing.get_context": "multiprocessing.context.SpawnContext",
}


def standard_names(patterns):
    names = {name for pattern in patterns for name in expand(pattern)}
    return sorted(name for name in names if steps_of(name)[0] in STANDARD_PACKAGES)


class MissingError(Exception):
    """Holds the dotted path up to the first step that does not exist."""


def look_up(name):
    """The object, or None where the name goes on through something that cannot be inspected."""
    value, path = None, ""
    for step in steps_of(name):
        if step == CALL and path in RESULT_CLASSES:
            path = RESULT_CLASSES[path]
            value = look_up(path)
        elif step == CALL and inspect.isclass(value):
            continue
        elif step in (CALL, ITEM) or "*" in step or inspect.isdatadescriptor(value):
            return None
        elif path and getattr(value, step, None) is not None:
            value, path = getattr(value, step), with_step(path, step)
        else:
            is_package = not path or hasattr(value, "__path__")
            path = with_step(path, step)
            if not is_package or importlib.util.find_spec(path) is None:
                raise MissingError(path)
            try:
                value = importlib.import_module(path)
            except ImportError:  # Built without an optional extension, such as gdbm.
                return None
    return value


def missing_part(name):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        try:
            look_up(name)
        except MissingError as error:
            return str(error)
    return None


@pytest.mark.skipif(sys.platform != "linux", reason="the exceptions are listed for Linux")
def test_standard_library_names_exist():
    missing = {missing_part(name) for name in standard_names(PATTERNS)} - {None}
    other_versions = {name for name, versions in VERSIONS_OF.items() if sys.version_info.minor not in versions}
    assert missing - NOT_IN_EVERY_BUILD == other_versions | NOT_ON_LINUX | IN_PASTED_SNIPPETS


def test_the_existence_check_sees_a_misspelling():
    assert missing_part("pathlib.Path().read_txet") == "pathlib.Path.read_txet"
    assert missing_part("asyncio.get_event_loop().run_in_exector") == "asyncio.AbstractEventLoop.run_in_exector"
    assert missing_part("urllib.requests.urlopen") == "urllib.requests"


def test_standard_library_arguments_exist_where_the_rows_say():
    checked = 0
    for pattern, ban in ENTRIES.bans:
        arguments = ban.unless_argument + ban.if_argument
        keywords = [argument for argument in arguments if isinstance(argument, str)]
        for name in standard_names([pattern]) if keywords else ():
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                function = None if missing_part(name) else look_up(name)
            if not (inspect.isfunction(function) or inspect.ismethod(function)):
                continue
            parameters = [key for key in inspect.signature(function).parameters if key != "self"]
            if "kwargs" not in parameters:
                assert set(keywords) <= set(parameters), name
                assert all(parameters[index] in keywords for index in arguments if isinstance(index, int)), name
                checked += 1
    assert checked > 10


# Rule descriptions


def test_every_banned_code_is_a_rule():
    assert {ban.code for _, ban in ENTRIES.bans} == {code for code in RULES if code < "DET300"}


@pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))
def test_a_rules_page_holds_its_whole_description(rule):
    parts = [rule.code, rule.name, rule.summary, rule.why, rule.quiet, rule.example, rule.replacement, rule.fix_safety]
    assert all(part and part in rule.markdown for part in parts)
    assert "\n" not in rule.summary
    assert rule.example != rule.replacement


def test_importing_the_catalog_and_listing_the_rules_needs_no_yaml():
    program = "import sys, determinism_lint.catalog, determinism_lint.descriptions as r"
    program += "; print(*r.RULES, 'yaml' in sys.modules)"
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert output.split() == [*sorted(RULES), "False"]
