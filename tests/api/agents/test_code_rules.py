import pytest

from graph.store.blobs import Blob
from ingest.code.languages import language_of
from ingest.code.parse import outline
from ingest.code_rules.intake import find_candidates, text_of
from ingest.code_rules.source import SourceFile, calls


def found(kind, files):
    blobs = {path: Blob(text, outline(text, language_of(path))) for path, text in files.items()}
    every = find_candidates("r", lambda: [SourceFile(*each) for each in blobs.items()], blobs, [kind])
    return [each for _, each in every.candidates]


def said(kind, path, text):
    return sorted(text_of(each) for each in found(kind, {path: text}))


SCRIPT = """class Order {
  pay() {
    if (this.status !== OrderStatus.New) throw new Error("no");
    this.status = OrderStatus.Paid;
  }
}
"""
C = """typedef enum { New, Paid } OrderStatus;
void pay(struct order *o) {
  switch (o->status) {
    case New: o->status = Paid; break;
  }
}
"""
MACHINES = {
    "a.py": """class OrderStatus(Enum):
    New = auto()
    Paid = auto()
class Order:
    def pay(self):
        if self.status is not OrderStatus.New:
            raise ValueError("no")
        self.status = OrderStatus.Paid
""",
    "a.js": "const OrderStatus = Object.freeze({New: 0, Paid: 1});\n" + SCRIPT,
    "a.ts": "enum OrderStatus { New, Paid }\n" + SCRIPT,
    "a.tsx": "export enum OrderStatus { New = 'n', Paid = 'p' }\n" + SCRIPT,
    "A.java": """enum OrderStatus { New, Paid }
class Till {
  void pay(Order order) {
    if (OrderStatus.New.equals(order.getStatus()) && order.isOpen()) { order.setStatus(OrderStatus.Paid); }
  }
}
""",
    "A.cs": """enum OrderStatus { New, Paid }
class Order {
  void pay() {
    if (Status != OrderStatus.New) { Refuse(); }
    Status = OrderStatus.Paid;
  }
  void Refuse() { throw new Exception(); }
}
""",
    "a.go": """package shop
type OrderStatus int
const (
	New OrderStatus = iota
	Paid
)
func (o *Order) pay() {
	switch o.status {
	case New:
		o.status = Paid
	}
}
""",
    "a.rs": """enum OrderStatus { New, Paid }
impl Order {
    fn pay(&mut self) {
        match self.status {
            OrderStatus::New => self.status = OrderStatus::Paid,
            _ => {}
        }
    }
}
""",
    "a.c": C,
    "a.cc": C,
}


@pytest.mark.parametrize("path", MACHINES)
def test_an_enum_has_its_transitions_in_every_language(path):
    (card,) = (each.statement for each in found("states", {path: MACHINES[path]}))
    assert (card.name, card.mappings[0].target) == ("OrderStatus", f"r:{path}::OrderStatus")
    assert "has the states New" in card.definition
    assert card.advanced_by.endswith("pay` sets Paid from New. Other code may set it too.")


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("if job.state in (S.A, S.B):\n  job.state = S.C", "sets C from A or B."),
        ("if job.state != S.A:\n  pass\n else:\n  job.state = S.C", "sets C from A."),
        ("match job.state:\n  case S.A | S.B:\n   job.state = S.C", "sets C from A or B."),
        ("if job.state == S.A or force:\n  job.state = S.C", "sets C."),
        ("if other.state == S.A:\n  job.state = S.C", "sets C."),
        ("if job.state == S.A:\n  pass\n else:\n  job.state = S.C", "sets C."),
        ("if job.state != S.A:\n  log()\n job.state = S.C", "sets C."),
        ("if job.state != S.A and strict:\n  return\n job.state = S.C", "sets C."),
        ("if job.state == S.A:\n  job.state = S.B\n  job.state = S.C", "sets B from A; `run` sets C."),
    ],
)
def test_a_transition_names_a_source_only_where_the_code_requires_it(body, told):
    files = {
        "states.py": "class JobState(Enum):\n A = 1\n B = 2\n C = 3\n",
        "run.py": f"def run(job):\n {body}\n".replace("S.", "JobState."),
    }
    assert found("states", files)[0].statement.advanced_by == f"`run` {told} Other code may set it too."


def test_a_table_of_transitions_and_a_case_that_falls_through():
    table = "type State = 'new' | 'paid' | 'void';\nconst TRANSITIONS = {\n  new: ['paid', 'void'],\n};\n"
    (card,) = (each.statement for each in found("states", {"bill.ts": table}))
    assert card.name == "bill.State"
    assert "`TRANSITIONS` leads from 'new' to 'paid'; `TRANSITIONS` leads from 'new' to 'void'" in card.advanced_by
    falling = C.replace("case New:", "case Paid: log(o);\n case New:")
    assert "`pay` sets Paid." in said("states", "a.c", falling)[0]


def test_a_variant_that_holds_data_and_a_field_that_is_named_as_a_constant():
    rust = "use OrderStatus::*;\n" + MACHINES["a.rs"].partition("match")[0]
    rust += "self.status = match self.status {\n New { .. } => Paid(now()),\n _ => return,\n };\n }\n}\n"
    assert "`Order.pay` sets Paid from New." in said("states", "a.rs", rust)[0]
    assert "sets" not in said("states", "a.go", MACHINES["a.go"].replace("= Paid", "= request.Paid"))[0]


def test_a_state_that_is_stored_as_its_code():
    java = MACHINES["A.java"].replace("New", "NEW").replace("Paid", "PAID")
    java = java.replace(".NEW.", ".NEW.getCode().").replace(".PAID)", ".PAID.getCode())")
    assert "`Till.pay` sets PAID from NEW." in said("states", "A.java", java)[0]


def test_an_enum_that_nothing_moves_is_no_state():
    assert said("states", "a.proto", "enum PayKind {\n CARD = 0;\n CASH = 1;\n}\n") == [
        "`PayKind` has the values CARD = 0 and CASH = 1."
    ]


@pytest.mark.parametrize(
    ("path", "code", "text"),
    [
        ("a.py", "def f(n):\n if n > 9:\n  raise Big('a')", "`f` raises `Big('a')` if `n > 9`."),
        ("a.py", "def f(n):\n assert n > 9, 'a'", "`f` asserts `n > 9`, and otherwise fails with `'a'`."),
        ("a.js", "function f(n) { if (n > 9) throw new Big('a') }", "`f` throws `Big('a')` if `n > 9`."),
        ("a.ts", "const f = (n: N) => { if (n > 9) { throw big(n) } }", "`f` throws `big(n)` if `n > 9`."),
        ("A.java", "class A {\n void f(int n) { checkArgument(n > 9); }\n}", "`A.f` requires `n > 9`."),
        ("A.cs", "class A {\n void F(int n) { if (n > 9) throw new Big(); }\n}", "`A.F` throws `Big()` if `n > 9`."),
        (
            "a.go",
            "package a\nfunc f(n int) error {\n if n > 9 { return ErrBig }\n}",
            "`f` returns `ErrBig` if `n > 9`.",
        ),
        ("a.rs", "fn f(n: u8) -> R { if n > 9 { return Err(Big); } }", "`f` returns `Err(Big)` if `n > 9`."),
        ("a.c", "int f(int n) { if (n > 9) return -EINVAL; }", "`f` returns `-EINVAL` if `n > 9`."),
        ("a.cc", "int f(int n) { if (n > 9) throw Big(n); }", "`f` throws `Big(n)` if `n > 9`."),
        (
            "a.py",
            "def f(n, vip):\n if n is None:\n  return\n if vip:\n  pass\n elif n > 9:\n  raise Big()",
            "`f` raises `Big()` if `n > 9` (where `vip` is false; unless an earlier exit is taken).",
        ),
        ("a.py", "class A(BaseModel):\n n: int = Field(ge=1)", "The field `A.n` is constrained by `ge=1`."),
        ("A.java", "class A {\n @Max(9)\n int n;\n}", "The field `A.n` is constrained by `Max(9)`."),
        ("a.ts", "const A = z.object({\n n: z.number().max(9),\n});", "The field `A.n` is constrained by `max(9)`."),
    ],
)
def test_a_guard_is_worded_as_the_code_has_it(path, code, text):
    assert said("guards", path, code + "\n") == [text]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "def f(n):\n try:\n  if n > 9:\n   raise Big()\n except Big:\n  pass\n"),
        ("a.py", "def f(n):\n try:\n  g()\n except E:\n  if n > 9:\n   raise Big()\n"),
        ("a.js", "function f(n) { later(() => { if (n > 9) throw new Big() }) }\n"),
        ("a.go", 'package a\nfunc f(err error) error {\n if err != nil { return fmt.Errorf("a b c: %w", err) }\n}\n'),
        ("a.rs", "#[cfg(test)]\nmod tests {\n fn f(n: u8) -> R { if n > 9 { return Err(Big); } }\n}\n"),
    ],
)
def test_what_the_function_does_not_itself_refuse_is_no_guard(path, code):
    assert said("guards", path, code) == []


@pytest.mark.parametrize(
    ("path", "code", "text"),
    [
        ("a.py", "@dataclass\nclass A:\n n: int = 3\n m: ClassVar[int] = 4", "defaults to `3`"),
        (
            "a.py",
            "class A(BaseModel):\n n: int | None = Field(3)\n m: list[int | None]",
            "defaults to `3` and may be None",
        ),
        ("a.py", "class A(Model):\n n = models.IntegerField(default=3, null=True)", "defaults to `3` and may be null"),
        ("a.py", "class A(Base):\n n = Column(Integer, nullable=False)", "is declared not null"),
        ("a.ts", "const A = z.object({\n n: z.number().default(3).nullable(),\n});", "defaults to `3` and may be null"),
        ("a.ts", "class A {\n @Column({ default: 3 })\n n: number;\n}", "defaults to `3`"),
        ("a.js", "const A = new Schema({\n n: { type: Number, required: true },\n});", "is required"),
        ("A.java", "class A {\n @Column(nullable = false)\n int n = 3;\n}", "defaults to `3` and is declared not null"),
        ("A.java", 'class A {\n @Value("${a.n:3}")\n int n;\n}', "is the setting `a.n`, which defaults to `3`"),
        ("A.cs", "class A {\n [Required]\n public int n { get; set; } = 3;\n}", "defaults to `3` and is required"),
        ("a.go", 'package a\ntype A struct {\n n int `gorm:"default:3"`\n}', "has the database default `3`"),
        ("a.rs", 'struct A {\n #[serde(default = "f")]\n n: u8,\n}', "takes the result of `f` when the input lacks it"),
        ("a.proto", "message A {\n optional int32 n = 1 [default = 3];\n}", "defaults to `3`"),
    ],
)
def test_defaults_and_nullability(path, code, text):
    assert said("defaults", path, code + "\n") == [f"The field `A.n` {text}."]


def test_only_comments_that_give_a_reason_count():
    code = """# Copyright the authors, because they wrote all of this.
def charge(card):
    # Round first, because the bank
    # refuses fractions of a cent.
    total = round(card.total)
    # Send the total to the bank.
    send(total)
    wait(2)  # 银行接口有延迟，否则会重复扣款
    # TODO: drop this because it is slow and nobody needs it
    # Otherwise, we will take the other card.
    return total
"""
    assert said("reasons", "a.py", code) == [
        "A comment on `total = round(card.total)` in `charge` gives a reason: "
        "Round first, because the bank refuses fractions of a cent.",
        "A comment on `wait(2)` in `charge` gives a reason: 银行接口有延迟，否则会重复扣款",
    ]


def test_a_comment_above_a_method_is_about_that_method():
    code = "class A {\n  // 因为网关不接受小数，所以这里先取整\n  int total() { return 1; }\n}\n"
    assert found("reasons", {"A.java": code})[0].statement.about == ["r:A.java::A.total"]


@pytest.mark.parametrize(
    ("depth", "notes"), [(10, []), (80, ["a.ts: what is nested over 100 deep was left out, first at line 50"])]
)
def test_what_lies_too_deep_is_named(depth, notes):
    text = "function f(a) {\n" + "if (a) {\n" * depth + "}\n" * depth + "}"
    file = SourceFile("a.ts", Blob(text, outline(text, "typescript")))
    assert find_candidates("r", lambda: [file], ["a.ts"], ["guards"]).notes == notes


def test_a_call_with_type_arguments_is_known_by_its_name():
    assert list(calls("array<Item>(x).optional()")) == [("array", "x"), ("optional", "")]
