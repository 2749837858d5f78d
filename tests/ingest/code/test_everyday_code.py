"""Functions that are wrapped or held, generated members, names from build files, and code that a grammar rejects."""

import pytest

from tests.ingest.code.trees import links, parsed, resolved

WORK = {"work.ts": "export function work() {}\n"}
IMPORT = "import { work } from './work';\n"


def symbols(path, text):
    return [each.qualname for each in parsed(path, text).symbols]


@pytest.mark.parametrize(
    "value",
    [
        "forwardRef((p, r) => <u>{work()}</u>)",
        "React.memo(React.forwardRef<A, B>(function Inner() { work() }), (a, b) => a === b)",
        "_.debounce(async () => { work() }, 300) as Lever",
        "connect(state => state)(() => work())",
        "retry(3, () => work())",
    ],
)
@pytest.mark.parametrize(("export", "name"), [("const lever =", "lever"), ("default", "default")])
def test_a_wrapped_function_is_a_symbol_with_callers_and_callees(value, export, name):
    tree = {**WORK, "lever.tsx": f"{IMPORT}export {export} {value};"}
    assert links(tree) == [f"{name} > work.ts::work"]
    assert [(each.qualname, each.kind) for each in parsed("lever.tsx", tree["lever.tsx"]).symbols] == [
        (name, "function")
    ]
    user = f"import {{ {name} as Lever }} from './lever'; function Panel() {{ return <Lever/> }}"
    assert links({**tree, "panel.tsx": user}) == [f"Panel > lever.tsx::{name}"]


def test_a_wrapper_stands_for_the_function_that_it_names_unless_it_makes_an_object():
    text = """
        function Lever() {}
        export default memo(Lever);
        class Store { get() {} }
        function make(start: Function) { return new Store() }
        export const store = make(() => 1);
    """
    user = "import Lever, { store } from './a'; function Panel() { store.get(); return <Lever/> }"
    tree = {"a.tsx": text, "b.tsx": user}
    assert links(tree) == ["Panel > a.tsx::Lever", "Panel > a.tsx::Store.get"]
    assert links(tree, "USES") == ["Panel > a.tsx::default", "Panel > a.tsx::store"]


def test_inside_a_function_only_a_known_wrapper_makes_a_symbol():
    text = """
        function Panel() { const save = useCallback(() => {}, []); const stop = watch(() => {}); save() }
        class Form { send = debounce(() => {}); submit() { this.send() } }
        export const doubled = [1].map(each => each * 2);
    """
    kinds = {each.qualname: each.kind[:3] for each in parsed("a.ts", text).symbols}
    assert kinds == dict.fromkeys(["Panel", "Panel.save", "Form.send", "Form.submit"], "fun") | {
        "Form": "cla",
        "doubled": "fie",
    }
    assert links({"a.ts": text}) == ["Form.submit > Form.send", "Panel > Panel.save"]


@pytest.mark.parametrize(
    ("store", "action", "call"),
    [
        ("create<S>()(persist((set) => ({ add: () => work() }), {}))", "cart.add", "cart.getState().add()"),
        ("create((set) => ({ add() { work() } }))", "cart.add", "cart((state) => state.add())"),
        ("defineStore('cart', { actions: { add() { work() } } })", "cart.actions.add", "cart().add()"),
        ("defineStore('cart', () => { function add() { work() } return { add } })", "cart.add", "cart().add()"),
        ("createSlice({ reducers: { add: (state) => { work() } } })", "cart.reducers.add", "cart.actions.add()"),
        ("Object.freeze({ add() { work() } })", "cart.add", "cart.add()"),
        ("{ add: throttle(() => work()) }", "cart.add", "cart.add()"),
    ],
)
def test_a_stores_actions_are_symbols(store, action, call):
    tree = {**WORK, "cart.ts": f"{IMPORT}export const cart = {store};"}
    assert links(tree) == [f"{action} > work.ts::work"]
    user = f"import {{ cart }} from './cart'; function buy() {{ {call} }}"
    assert f"buy > cart.ts::{action}" in links({**tree, "buy.ts": user})


@pytest.mark.parametrize(
    ("path", "text", "field"),
    [
        ("a.py", "def work(): pass\nheld = {'a': lambda: work()}", "held"),
        ("a.js", "function work() {}\nconst held = [{ run() { work() } }, () => work()]", "held"),
        ("a.go", "package a\nfunc work() {}\nvar held = &cobra.Command{Run: func() { work() }}", "held"),
        ("A.java", "class A { static void work() {} static Runnable held = () -> work(); }", "A.held"),
        ("A.cs", "class A { static void work() {} static Action held = () => work(); }", "A.held"),
        ("a.kt", "fun work() {}\nval held = { work() }\n", "held"),
        ("a.rs", "fn work() {}\nstatic held: fn() = || work();", "held"),
        ("a.rs", "fn work() {}\nlazy_static! { static ref held: u8 = work(); }", "held"),
        ("a.rb", "def work; end\nHELD = { a: -> { work } }", "HELD"),
        ("a.cpp", "void work() {}\nauto held = [] { work(); };", "held"),
    ],
)
def test_a_field_has_the_calls_of_the_functions_that_it_holds(path, text, field):
    assert links({path: text}) == [f"{field} > {'A.work' if '.' in field else 'work'}"]


def test_a_field_that_holds_a_function_is_called_and_one_that_is_given_a_function_uses_it():
    text = "def work(): pass\nheld = debounce(lambda: work())\nTABLE = {1: work}\ndef run(): held()"
    assert links({"a.py": text}) == ["> work", "held > work", "run > held"]
    assert "TABLE > work" in links({"a.py": text}, "USES")


@pytest.mark.parametrize(
    "items",
    [
        "cfg_if::cfg_if! { if #[cfg(unix)] { ITEM } else if #[cfg(a)] { use a::b; } else { pub fn flash() {} } }",
        "cfg_if! { if #[cfg(a)] { cfg_if! { if #[cfg(b)] { ITEM } } } }",
        "cfg_select! { unix => { ITEM } _ => {} }",
        "cfg_rt! {\n/// A doc.\n#[inline]\nITEM }",
    ],
)
def test_items_inside_a_rust_macro_are_symbols(items):
    text = items.replace("ITEM", "pub fn flash() { warm(); }") + "\nfn warm() {}\nfn signal() { flash(); }"
    assert links({"src/lib.rs": text}) == ["flash > warm", "signal > flash"]


def test_a_rust_macro_calls_what_its_rules_name_and_quoted_items_are_no_symbols():
    text = "fn warm() {}\nmacro_rules! heat { () => { warm() } }\nfn make() { quote! { fn made() {} } }"
    assert (symbols("a.rs", text), links({"a.rs": text})) == (["warm", "heat!", "make"], ["heat! > warm"])


def test_the_members_of_an_extension_block_extend_its_receiver():
    text = """
        class Lift { public void Stop() {} }
        static class More {
            extension(Lift lift) { public void Descend() { lift.Stop(); } public int Floor => 1; }
            extension(Lift) { public static Lift Make() => null; }
            public static void Stop() {}
        }
        class Porter { int Carry() { var lift = Lift.Make(); lift.Descend(); return lift.Floor; } }
    """
    assert links({"a.cs": text}) == [
        "More.Descend > Lift.Stop",
        "Porter.Carry > More.Descend",
        "Porter.Carry > More.Make",
    ]
    assert "Porter.Carry > More.Floor" in links({"a.cs": text}, "USES")


@pytest.mark.parametrize(
    ("guest", "ledger"),
    [
        ("record Guest(Ledger ledger) {}", "guest.ledger()"),
        ("@Getter class Guest { Ledger ledger; }", "guest.getLedger()"),
        ("class Guest { @lombok.Getter Ledger ledger; }", "guest.getLedger()"),
        ("@Data class Guest { List<Ledger> ledger; }", "guest.getLedger().get(0)"),
        ("@Data @Accessors(fluent = true) class Guest { Ledger ledger; }", "guest.ledger(null).ledger()"),
        ("@Value @Builder class Guest { Ledger ledger; }", "Guest.builder().ledger(null).build().getLedger()"),
        ("@Value @With class Guest { Ledger ledger; }", "guest.withLedger(null).getLedger()"),
        ("enum Guest { A; Ledger ledger; }", 'Guest.valueOf("A").ledger'),
    ],
)
def test_a_generated_accessor_uses_its_field_and_has_its_type(guest, ledger):
    tree = {
        "Ledger.java": "class Ledger { void add(int n) {} }",
        "Guest.java": f"import lombok.*;\n{guest}",
        "Desk.java": f"class Desk {{ void charge(Guest guest) {{ {ledger}.add(5); }} }}",
    }
    assert "Desk.charge > Ledger.java::Ledger.add" in links(tree)
    assert "Desk.charge > Guest.java::Guest.ledger" in links(tree, "USES")
    assert not resolved(tree)["Desk.java"].unresolved


def test_a_written_accessor_outranks_the_generated_one():
    text = "@lombok.Data class A { int size; int getSize() { return 1; } void run() { getSize(); } }"
    assert (links({"A.java": text}), links({"A.java": text}, "USES")) == (["A.run > A.getSize"], [])


TAR = {"tar/Cargo.toml": '[package]\nname = "yard-tar"', "tar/src/lib.rs": "pub fn caulk() {}"}
RENAMED = 'pitch = { package = "yard-tar", path = "../tar" }'
SEAL_RS = {"hull/src/lib.rs": "pub fn seal() { pitch::caulk(); }"}
TAR_TS = {"tar/package.json": '{"name": "yard-tar"}', "tar/index.ts": "export function caulk() {}"}
SEAL_TS = {"hull/a.ts": "import { caulk } from 'pitch'; function seal() { caulk() }"}
TAR_CS = {"tar/Tar.cs": "namespace Yard; class Tar { static void caulk() {} }", "hull/hull.csproj": "<Project/>"}


@pytest.mark.parametrize(
    "tree",
    [
        {**TAR, "hull/Cargo.toml": f"[dependencies]\n{RENAMED}", **SEAL_RS},
        {**TAR, "hull/Cargo.toml": f"[target.'cfg(unix)'.dev-dependencies]\n{RENAMED}", **SEAL_RS},
        {
            **TAR,
            "Cargo.toml": f"[workspace.dependencies]\n{RENAMED}",
            "hull/Cargo.toml": "[dependencies]\npitch.workspace = true",
            **SEAL_RS,
        },
        *(
            {**TAR_TS, "hull/package.json": f'{{"dependencies": {{"pitch": "{wanted}"}}}}', **SEAL_TS}
            for wanted in ("npm:yard-tar@^1", "workspace:yard-tar@*", "file:../tar")
        ),
        {
            **TAR_TS,
            "typescript-config/package.json": '{"name": "@yard/config"}',
            "typescript-config/base.json": '{"compilerOptions": {"paths": {"pitch": ["${configDir}/../tar/index"]}}}',
            "hull/tsconfig.json": '{"extends": "@yard/config/base.json"}',
            **SEAL_TS,
        },
        {
            "tar/pitch.py": "def caulk(): pass",
            "pyproject.toml": '[tool.setuptools]\npackage-dir = {"" = "tar"}',
            "hull/a.py": "import pitch\ndef seal(): pitch.caulk()",
        },
        {
            "tar/a.go": "package pitch\nfunc caulk() {}",
            "hull/go.mod": "module hull\nreplace example.com/pitch => ../tar\n",
            "hull/a.go": 'package hull\nimport "example.com/pitch"\nfunc seal() { pitch.caulk() }',
        },
        *(
            {
                **TAR_CS,
                path: f"<Project><ItemGroup><Using {using}/></ItemGroup></Project>",
                "hull/A.cs": f"class A {{ void seal() {{ {call}(); }} }}",
            }
            for path, using, call in (
                ("hull/hull.csproj", 'Include="Yard"', "Tar.caulk"),
                ("Directory.Build.props", 'Include="Yard.Tar" Static="true"', "caulk"),
                ("hull/hull.csproj", 'Include="Yard.Tar" Alias="Pitch"', "Pitch.caulk"),
            )
        ),
        {
            **TAR_CS,
            "hull/Usings.cs": "global using Pitch = Yard.Tar;",
            "hull/A.cs": "class A { void seal() { Pitch.caulk(); } }",
        },
    ],
)
def test_a_build_file_supplies_names(tree):
    (link,) = links(tree)
    assert "seal > tar/" in link and link.endswith("caulk")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def work(): pass\ndef run(): return 1, *[work()], *(2,), *'a'"),
        ("a.py", "def work(): pass\ndef run():\n    x = (1 +  # one\n\n  2)\n    work()"),
        ("a.py", "def work(): pass\ndef run[T = int, *U = *tuple[int]](): work()"),
        ("a.ts", "export type * from 'a'\nfunction work<T>() {}\nfunction run() { work<typeof import('a')>() }"),
        ("a.ts", "function work<in T>() {}\nfunction run(a: import('a').B[]) { work() }"),
        ("a.tsx", "function work() {}\nfunction run() { return <a href='?a=1&b=2'>Q&A {work()} this & that</a> }"),
        ("a.go", "package a\nfunc work() int { return 1 }\nfunc run() { _ = new(work()) }"),
        ("a.rs", "fn work() {}\nfn run() { try!(work()); }"),
        ("a.c", "void work(void) {}\nvoid run(void) {\n#if A\n if (a) {\n#else\n if (b) {\n#endif\n work(); } }"),
        ("a.cc", "void work() {}\nvoid run() { go(1\n#if A\n, work()\n#endif\n, new T*[2], va_arg(a, char*)); }"),
        ("a.c", "__BEGIN_DECLS\nvoid work(void) {}\nint __init run(void) {\n list_for_each(a, b) { work(); } }"),
    ],
)
def test_valid_code_that_the_grammar_rejects_loses_nothing(path, text):
    assert (parsed(path, text).error_lines, symbols(path, text)) == ((), ["work", "run"])
    assert links({path: text}) == ["run > work"]


def test_a_qt_class_is_read_whole():
    text = """
        class Horn : public QObject {
          Q_OBJECT
          Q_PROPERTY(int pitch READ pitch NOTIFY honked)
        public:
          Q_INVOKABLE void honk(QList<Horn*> all) { emit honked(); foreach (Horn *each, all) { each->hush(); } }
          void wire(Horn *other) { Q_UNUSED(other) connect(other, SIGNAL(honked()), SLOT(hush())); }
        signals:
          void honked();
        private Q_SLOTS:
          void hush() {}
        };
    """
    assert not parsed("horn.h", text).error_lines
    assert symbols("horn.h", text) == ["Horn", "Horn.honk", "Horn.wire", "Horn.honked", "Horn.hush"]
    assert links({"horn.h": text}) == ["Horn.honk > Horn.honked", "Horn.honk > Horn.hush"]
    assert {"Horn.wire > Horn.honked", "Horn.wire > Horn.hush"} <= set(links({"horn.h": text}, "USES"))


def test_macros_between_declarations_invent_no_symbol():
    text = """
        UCLASS(Blueprintable)
        class GAME_API Door : public AActor {
          GENERATED_BODY()
        public:
          UFUNCTION(BlueprintCallable, meta = (DisplayName = "Open"))
          void Open() {}
          DISALLOW_COPY(Door)
          int size;
        };
    """
    assert (parsed("door.h", text).error_lines, symbols("door.h", text)) == ((), ["Door", "Door.Open", "Door.size"])


@pytest.mark.parametrize(
    "head",
    [
        "class Till(val all: Prices) : Prices by all {",
        "class Till(\n  val all: Prices\n) : Prices by cached(all) {",
        "class Till\nprivate constructor(all: Prices) :\n  Prices {",
        "class Till\n@Inject\nconstructor(all: Prices) {",
    ],
)
def test_a_kotlin_class_keeps_its_members_after_a_delegate_or_an_annotated_constructor(head):
    text = f"{head}\n  val sum by lazy {{ add() }}\n  fun add() = 1\n}}\nobject One {{ fun get() = 1 }}\n"
    assert {"Till.sum", "Till.add", "One.get"} <= set(symbols("a.kt", text))
    assert not parsed("a.kt", text).error_lines and "Till.sum > Till.add" in links({"a.kt": text})
    assert "Shop.Till.add" in symbols("a.kt", f"class Shop {{\n{text}}}\n")


def test_nuxt_imports_composables_by_itself():
    tree = {"composables/cart.ts": "export function useCart() {}", "page.vue": "<script setup>useCart()</script>"}
    assert links({"package.json": "{}", **tree}) == []
    assert links({"package.json": '{"dependencies": {"nuxt": "4"}}', **tree}) == [
        "default > composables/cart.ts::useCart"
    ]


def test_rust_follows_an_own_iter_a_derived_default_and_type_arguments_in_a_macro():
    text = """
        #[derive(Default)] struct Jobs {}
        impl Jobs { fn iter(&self) {} fn len(&self) {} }
        fn make<T>() {}
        fn run(all: Vec<Jobs>) { Jobs::default().iter(); for each in all.iter() { each.len() } check!(make::<A<B>>()); }
    """
    assert links({"a.rs": text}) == ["run > Jobs.iter", "run > Jobs.len", "run > make"]


def test_rust_follows_deref_and_guesses_a_trait_on_another_crates_type():
    text = """
        struct Token; impl Token { fn text(&self) {} }
        struct Name(Token); impl Deref for Name { type Target = Token; }
        trait Quiet { fn hush(&self); } impl Quiet for std::process::Command { fn hush(&self) {} }
        fn run(name: Name, command: std::process::Command) { name.text(); command.hush(); }
    """
    assert links({"a.rs": text}) == ["run > Command.hush?", "run > Token.text"]


def test_a_kotlin_extension_property_is_used_on_another_packages_type():
    text = "val String.isHole\n  get() = true\nfun run(text: String) = text.isHole\n"
    assert links({"a.kt": text}, "USES") == ["run > isHole"]


def test_a_cast_in_a_svelte_condition_is_no_binding():
    text = "<script lang='ts'>function ok(a) {}</script>{#if ok(model as { a?: 1 })}x{/if}"
    assert (parsed("a.svelte", text).error_lines, links({"a.svelte": text})) == ((), ["default > ok"])


def test_the_body_of_a_broken_function_gives_no_symbols():
    text = "int before;\nvoid run(int n)\n  int count = 0;\n  while (n) { count++; }\n  int total = 1;\n}\nint after;\n"
    assert set(symbols("a.cc", text)) - {"run"} == {"before", "after"} and parsed("a.cc", text).error_lines


def test_a_destructured_name_does_not_hold_the_functions_in_its_value():
    assert links({"a.js": "function work() {}\nconst { copy } = use({ source: () => work() });\ncopy()"}) == ["> work"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.kt", "data class Cart(val n: Int) {\n  fun add() {}\n}\nfun run(cart: Cart) = cart.copy(n = 1).add()\n"),
        ("a.cs", "record Cart(int N) { void add() {} void run(Cart cart) { (cart with { N = 1 }).add(); } }"),
    ],
)
def test_a_copy_of_a_record_has_its_type(path, text):
    (link,) = links({path: text})
    assert link.endswith("run > Cart.add")


@pytest.mark.parametrize(
    ("path", "text", "invented"),
    [
        ("a.h", "class A {\n  void Add const Slice& key, const Slice& value);\n  int size;\n};", "key value"),
        ("a.cc", "namespace n {\nvoid A::Put const B& key, const B& value) {\n  Do(key);\n}\n}", "key value"),
        ("a.cc", "TEST(A, B) @@ {\n  for (int i = 0; i < 2; i++) {}\n}", "i"),
        ("a.h", "class A {\n  void F(int n) const override\n    int a = n;\n    int b = n;\n  }\n};", "a b"),
        ("a.h", "class A {\n  void F() {\n};\ninline int A::G(const A& b) const {\n  int r = 0;\n}\n}", "r"),
        ("a.h", "class Env\nclass Policy;\n", "Policy"),
        ("a.rb", "class A\n  def kind path, other)\n    Mime.kind(::File.extname(path), other)\n  end\nend", "extname"),
        ("a.rb", "class A\n  def method_missing ...)\n    @file.__send__(...)\n  end\nend", "__send__"),
        ("a.php", "<?php class A {\n  function f ): B\n  {\n    return new Html();\n  }\n}", "Html"),
        ("a.php", "<?php class A {\n  public function f )\n  {\n    $a = g();\n    $b = h();\n  }\n}", "a b"),
    ],
)
def test_a_syntax_error_makes_no_symbol_of_a_parameter_a_variable_or_a_call(path, text, invented):
    assert parsed(path, text).error_lines
    assert not {each.name for each in parsed(path, text).symbols} & set(invented.split())
