import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.text.redaction import redact
from ingest.code.languages import language_of
from ingest.git.content import readable_text

BEGIN, END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
LINE = "Ab1/" * 16
PASSWORD = "k9" + "Tq!x7Lm"
TOKENS = [
    "AKIA" + "A1" * 8,
    "ghp_" + "a1" * 18,
    "github_pat_" + "a1" * 41,
    "glpat-" + "a1" * 10,
    "xoxb-" + "12-" * 8 + "ab",
    "sk_live_" + "a1" * 12,
    "sk-proj-" + "a1_" * 20,
    "AIza" + "a" * 35,
    ".".join(["eyJ" + "a" * 20] * 3),
]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_known_token_is_replaced_anywhere(token):
    assert redact(f'İ订单 call("{token}")  # 密钥{token}\n') == 'İ订单 call("REDACTED")  # 密钥REDACTED\n'


@pytest.mark.parametrize(
    "template",
    [
        "{begin}\n{0}\n{0}\n{1}\n{end}\n",
        "{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{0}\n{1}\n{end}\n",
        '{{"key": "{begin}\\n{0}\\n{0}\\n{1}\\n{end}\\n"}}',
        'KEY = (\n    b"{begin}\\n"\n    b"{0}\\n"\n    b"{1}\\n"\n    b"{end}"\n)\n',
        "key = '{begin}\\n' +\n  '{0}\\n' +\n  '{1}\\n' +\n  '{end}';\n",
        "Pasted in part: {begin}\n{0}\n{0}\nand so on",
    ],
)
def test_a_private_key_loses_its_body_and_nothing_else(template):
    def filled(*lines):
        return template.format(*lines, begin=BEGIN, end=END)

    assert redact(filled(LINE, "Zz9=")) == filled("REDACTED", "REDACTED")


@pytest.mark.parametrize(
    "template",
    [
        'password = "{}"',
        "İ = connect(dbPassword='{}')",
        '{{"client_secret": "{}"}}',
        'config["API_KEY"] = "{}"',
        "const token: string = '{}';",
        "DB_PASSWORD={}\n",
        "  password: {}\n",
        "postgres://app:{}@db:5432/shop",
        "redis://:{}@cache",
    ],
)
def test_a_password_is_replaced(template):
    assert redact(template.format(PASSWORD)) == template.format("REDACTED")


@pytest.mark.parametrize(
    "code",
    [
        'password = request.form["password1"]',
        "password = password1",
        "token = base64_token",
        "token = offset1+offset2",
        "token: Base64Token",
        "secret: Uint8Array",
        "password = sha256Digest",
        'password = "password"',
        'PASSWORD = "DB_PASSWORD"',
        'password = "${DB_PASSWORD_1}"',
        'api_key = "your-key-1234"',
        'cache_key = "orders:v2:all"',
        'url = f"postgres://{user}:{password}@{host}/db"',
        "postgres://user:password@localhost",
        "http://localhost:8000/@me",
        "task-" + "a1" * 20,
        f'if text.startswith("{BEGIN}") and text.endswith("{END}"):',
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert redact(code) == code


def test_words_are_a_password_in_an_environment_file():
    assert redact("DB_PASSWORD=" + "Winter2024\nDB_PORT=5432\n") == "DB_PASSWORD=REDACTED\nDB_PORT=5432\n"


def test_redacted_source_still_parses():
    source = f'KEY = """{BEGIN}\n{LINE}\n{END}"""\npassword = "{PASSWORD}"\n'
    assert [node.lineno for node in ast.parse(redact(source)).body] == [1, 4]


@given(st.lists(st.sampled_from([BEGIN, END, LINE, PASSWORD, *TOKENS, "password=", "://a:", "@h", *"\n\"' "])))
def test_lines_and_quotes_are_kept(pieces):
    text = "".join(pieces)
    assert [c for c in redact(text) if c in "\n\"'"] == [c for c in text if c in "\n\"'"]


def stored(name, text):
    return readable_text(text.encode(), language_of(name))


# § stands for the secret.
PLACES = {
    "a.py": [
        'DB_PASS = "§"',
        'PASSWORD = os.environ.get("DB_PASSWORD", "§")',
        'PASSWORD = os.getenv("DB") or "§"',
        'x = config("DB_PASSWORD", default="§")',
        'SECRET_KEY = (\n    "§"\n)',
        'SECRET_KEY_FALLBACKS = ["§"]',
        'password: SecretStr = SecretStr("§")',
        'API_KEY = """§"""',
        'headers = {"Authorization": "Token §", "X-Api-Key": "§"}',
        'get(url, auth=("app", "§"))',
        'dsn = f"host={host} password=§ dbname=shop"',
        "é = 1  # 密钥 old password: §",
        'def f():\n    """The password for staging is §."""',
        'body = "{\\"password\\": \\"§\\"}"',
    ],
    "a.ts": [
        "const password = process.env.DB ?? '§';",
        "connect(process.env.DB_PASSWORD || '§');",
        "const config = { clientSecret: `§` };",
        "if (password === '§') {}",
    ],
    "a.tsx": ['const a = <Map apiKey="§" />;'],
    "a.go": ['var dbPassword string = "§"', 'var secret = []byte("§")', 'var dsn = "app:§@tcp(db)/shop"'],
    "A.java": [
        'class A { void f() { source.setPassword("§"); } }',
        'class A { Object c = DriverManager.getConnection(url, "app", "§"); }',
        'class A { @Value("${db.password:§}") String p; }',
    ],
    "a.rs": ['const API_KEY: &\'static str = "§";', 'fn f() { let password = String::from("§"); }'],
    "a.cs": ['class A { string c = @"Server=db;Pwd=§;Encrypt=true"; }'],
    "a.c": ['#define DB_PASSWORD "§"\n', 'char password[] = "§";'],
    "a.rb": ["conn(:password => '§')", 'ENV.fetch("DB_PASSWORD") { "§" }'],
    "a.php": ["define('DB_PASSWORD', '§');", "$db_pass = '§';"],
    "a.kt": ['val apiToken: String = "§"'],
    ".env": ["SMTP_PASSWORD=§ # production", "export SECRET_KEY_BASE=§\r\nA=b", "STRIPE_KEY='§'", "PASSWORD_ADMIN=§"],
    "a.yml": [
        "password: §  # prod",
        "env:\n  - name: DB_PASSWORD\n    value: §",
        "environment:\n  - POSTGRES_PASSWORD=§",
        'environment:\n  - "POSTGRES_PASSWORD=§"',
        "password: ${DB:-§}",
        "password: |\n  §\nuser: app",
        "url: jdbc:mysql://db/shop?user=app&password=§&useSSL=true",
        "kind: Secret\ndata:\n  anything: §\n---\nkind: ConfigMap\ndata:\n  anything: kept1234",
    ],
    "a.json": ['{"Main": "User Id=sa;Password=§;Encrypt=true"}', '[{"name": "API_TOKEN", "value": "§"}]'],
    "a.xml": [
        "<server><password>§</password></server>",
        "<password><![CDATA[§]]></password>",
        '<add key="SmtpPassword" value="§" />',
        "<key>ApiKey</key>\n<string>§</string>",
    ],
    "a.ini": ["password = §", "spring.datasource.password=§", "//registry.test/:_authToken=§", "requirepass §"],
    "a.tf": ['variable "db_password" {\n  type = string\n  default = "§"\n}'],
    "a.sql": ["CREATE USER app IDENTIFIED BY '§';", "alter role app with login password '§';"],
    "Dockerfile": ["ENV API_TOKEN §", "RUN PGPASSWORD=§ psql -h db", "ARG NPM_TOKEN=§"],
    "a.sh": ["mysql -u app -p§ shop", "curl -u app:§ https://shop.test", "tool --password § -v", "tool --token=§"],
    ".netrc": ["machine db login app password §"],
    ".pgpass": ["db:5432:shop:app:§"],
    "a.md": ["**Password:** §", "Set `API_KEY=§` first.", "数据库密码：§，别外传"],
}


@pytest.mark.parametrize(("name", "template"), [(name, each) for name, all in PLACES.items() for each in all])
def test_a_secret_goes_and_all_around_it_stays(name, template):
    for secret in ("madeup" + "7VALUE01", "Zq8" + "vT2mXw9Lp4Kd", "made.up" + "7VALUE02"):
        assert stored(name, template.replace("§", secret)) == stored(name, template).replace("§", "REDACTED")
    assert redact(done := template.replace("§", "REDACTED")) == done


@pytest.mark.parametrize("template", ["DB_PASSWORD=§", "  password: §", 'password = "§"', "<password>§</password>"])
@pytest.mark.parametrize(
    "secret",
    ["sword" + "fish", "!a7$b(c)" + "#d&e", "8765" + "4321", "123" + "qwe", "gi" + "tea", "pale moon " + "over water"],
)
def test_a_password_needs_no_digit_and_may_hold_any_sign(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", "REDACTED")


def test_a_token_that_only_gitleaks_knows_is_replaced_before_any_punctuation():
    token = "dop_v1_" + "0123456789abcdef" * 4
    assert redact(f"({token}, {token}).") == "(REDACTED, REDACTED)."


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", "token = a1b2c3d4\nsecret = s3client\nkey = dict(\n    api_key=s3client\n)\nPASSWORD=x9y8z7w6\n"),
        ("a.py", "ghp_" + "a1" * 18 + ' = 1\nurl = f"password={s3client.a1b2}"\n'),
        ("a.ts", "const a = {\n  password: s3client\n};\ninterface B {\n  secret: X509v3Thing\n}\n"),
        ("a.go", "func f() {\n\ttoken := a1b2c3d4\n\tpassword = s3client\n}\n"),
        ("a.rb", "def f(a1b2c3d4, s3client)\n  token = a1b2c3d4\n  secret = s3client\n  password = params[:p1]\nend\n"),
        ("a.yml", "password: ${{ secrets.DB }}\nsecretName: db-creds-2\ntoken_url: /v2/token\npassword_file: a1.txt"),
        ("a.rb", "config.reset_password_within = 6.hours\n"),
        (".env", "DB_PASSWORD=\nDB_PORT=5432abc\nAPI_TOKEN=$OTHER_TOKEN\n"),
        ("a.md", "The password is hashed with argon2id. Password: must have 12 characters."),
    ],
)
def test_names_and_references_are_never_rewritten(name, code):
    assert stored(name, code) == code
