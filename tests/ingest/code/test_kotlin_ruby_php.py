"""Kotlin beside Java, Ruby and PHP: symbols, links, tests, routes and packages."""

import pytest

from graph.query.contracts.imports import admits
from graph.text.stacks.parse import read_stacks
from ingest.code.languages import language_of
from ingest.git.content import readable_text
from tests.ingest.code.trees import links, parsed, resolved

CART_KT = """
    package shop

    @Entity
    @Table(name = "carts") class Cart(val items: List<Item>, var note: String = "") : Priced {
        /** In pence. */
        override fun total(tax: Int = 0): Int = items.sumOf { it.price() }
        val size get() = items.size
        companion object {
            fun empty() = Cart(listOf())
        }
    }

    class Builder {
        fun add(item: Item) {}
    }

    fun cart(block: Builder.() -> Unit): Cart = Cart.empty()
    fun Cart.doubled() = total() * 2
    fun String.slug() = this
"""
ITEM_JAVA = "package shop; public class Item { private String sku; public int price() {} public String getSku() {} }"
JVM = {"shop/Item.java": ITEM_JAVA, "shop/Priced.java": "package shop; interface Priced { int total(int tax); }"}
JVM |= {"shop/cart.kt": CART_KT}


def ends(tree):
    return [
        f"{each.role} {each.method} {each.name} {each.handler[1] if each.handler else ''}".strip()
        for each in resolved(tree)[list(tree)[-1]].ports.ends
    ]


def test_kotlin_has_symbols_with_their_annotations_signatures_and_docs():
    symbols = {each.qualname: each for each in parsed("cart.kt", CART_KT).symbols}
    assert symbols["Cart"].ranges == ((3, 11),)
    assert symbols["Cart.total"][-2:] == ("override fun total(tax: Int = 0): Int", "In pence.")
    assert [symbols[each].kind for each in ("Cart.note", "Cart.size")] == ["field", "function"]
    assert links(JVM, "OVERRIDES") == ["Cart.total > shop/Priced.java::Priced.total"]
    assert links(JVM) == [
        "Cart.Companion.empty > Cart",
        "Cart.total > shop/Item.java::Item.price",
        "cart > Cart.Companion.empty",
        "doubled > Cart.total",
    ]


def test_kotlin_follows_extensions_receivers_smart_casts_and_java_getters():
    use = """
        import shop.*
        fun a(item: Item) = cart { add(item) }.doubled()
        fun b(item: Item) = item.sku.slug()
        fun c(x: Any) { if (x is Cart) x.total(1) }
        fun d(x: Cart?) { x?.let { it.total() } }
        fun e(x: Cart) { assertThrows<Error> { with(x) { total() } } }
        fun f(total: () -> Int) = total()
    """
    tree = JVM | {"app/use.kt": use}
    assert [each.replace("shop/cart.kt::", "") for each in links(tree)] == [
        *("a > Builder.add", "a > cart", "a > doubled", "b > slug"),
        *("c > Cart.total", "d > Cart.total", "e > Cart.total"),
    ]
    assert "b > shop/Item.java::Item.getSku" in links(tree, "USES")


def test_java_sees_kotlin_files_companions_and_properties():
    use = "package shop; class Use { void a() { CartKt.doubled(Cart.empty()); Cart.Companion.empty().getNote(); } }"
    tree = JVM | {"shop/Use.java": use}
    assert links(tree) == ["Use.a > shop/cart.kt::Cart.Companion.empty", "Use.a > shop/cart.kt::doubled"]
    assert "Use.a > shop/cart.kt::Cart.note" in links(tree, "USES")


RUBY = {
    "lib/shop/priced.rb": """
        module Shop
          module Priced
            def gross = total + 1
            module ClassMethods
              def cheapest; end
            end
          end
          class Base
            def save; end
          end
          module Money
            module_function
            def pence(n); end
          end
        end
    """,
    "lib/shop/cart.rb": """
        module Shop
          # What a customer buys.
          class Cart < Base
            include Priced
            attr_reader :tax
            def initialize
              @tax = Tax.new
            end
            def self.empty = new
            def total = Money.pence(tax.rate)
            def save
              super
            end
            alias sum total
          end
          class Tax
            def rate; end
          end
        end
    """,
    "lib/more.rb": "class Shop::Cart\n  def reopened = gross\nend\n",
}


def test_ruby_follows_constants_mixins_attributes_and_reopened_classes():
    cart = {path: text for path, text in RUBY.items() if "cart" not in path} | {
        "lib/shop/cart.rb": RUBY["lib/shop/cart.rb"]
    }
    assert [each.replace("Shop.", "").replace("lib/shop/priced.rb::", "") for each in links(cart)] == [
        *("Cart.empty > Cart", "Cart.initialize > Tax", "Cart.save > Base.save"),
        *("Cart.total > Cart.tax", "Cart.total > Tax.rate", "Cart.total > Money.pence"),
    ]
    assert links(cart, "OVERRIDES") == ["Shop.Cart.save > lib/shop/priced.rb::Shop.Base.save"]
    assert links(RUBY) == ["Shop.Cart.reopened > lib/shop/priced.rb::Shop.Priced.gross"]
    use = "require 'more'\ndef a = Shop::Cart.empty.reopened\ndef b = Shop::Cart.cheapest\ndef c = Shop::Cart.new.sum\n"
    use += "def d(total) = total\ndef e = Shop::Cart.total"
    assert [each.rpartition(".")[2] for each in links(RUBY | {"bin/use.rb": use}) if "?" not in each] == [
        *("reopened", "empty", "cheapest", "Cart", "total")
    ]
    assert "> lib/more.rb" in links(RUBY | {"bin/use.rb": use}, "IMPORTS")
    first = parsed("cart.rb", RUBY["lib/shop/cart.rb"]).symbols[0]
    assert (first.qualname, first.signature, first.doc) == ("Shop.Cart", "class Cart < Base", "What a customer buys.")


def test_rails_associations_and_callbacks_are_followed():
    tree = {
        "app/models/line_item.rb": "class LineItem < ActiveRecord::Base\n  def cost; end\nend",
        "app/models/order.rb": """
            class Order < ActiveRecord::Base
              has_many :line_items
              before_save :check
              def check = line_items.each { |each| each.cost }
              def self.audit(id) = find(id).check
            end
        """,
    }
    assert links(tree) == [
        *("Order > Order.check", "Order.audit > Order.check"),
        *("Order.check > app/models/line_item.rb::LineItem.cost", "Order.check > Order.line_items"),
    ]


def test_rspec_follows_its_subject_and_lets():
    spec = """
        RSpec.describe Shop::Cart do
          let(:cart) { described_class.empty }
          it("adds") { expect(cart.total).to eq 0 }
          it("saves") { subject.save }
        end
    """
    assert links(RUBY | {"spec/cart_spec.rb": spec}) == [
        f"Shop::Cart{test} > lib/shop/cart.rb::Shop.Cart.{method}"
        for test, method in (("", "empty"), (".adds", "total"), (".saves", "save"))
    ]


PHP = {
    "composer.json": '{"autoload": {"psr-4": {"Shop\\\\": "src/"}}}',
    "old/Item.php": "<?php namespace Shop; class Item { function price() {} }",
    "src/Item.php": "<?php namespace Shop; class Item { function price() {} } function pence() {}",
    "src/Base.php": "<?php namespace Shop; trait Logs { function log() {} } class Base { function save() {} }",
    "app/Cart.php": """
        <?php
        namespace App;
        use Shop\\{Base, Item as Line, Logs};
        use function Shop\\pence;
        class Cart extends Base {
            use Logs;
            /** @var Line[] */
            private array $total = [];
            public function __construct(private ?Line $first) {}
            public static function empty(): static { return new static(); }
            public function total() { foreach ($this->total as $line) { pence($line->price()); } }
            public function save() { parent::save(); $this->log(); $this->first?->price(); self::empty()->total(); }
        }
    """,
}


def test_php_follows_namespaces_traits_doc_types_and_the_autoloader():
    assert links(PHP) == [
        *("Cart.empty > Cart", "Cart.save > Cart.empty", "Cart.save > Cart.total"),
        *("Cart.save > src/Base.php::Base.save", "Cart.save > src/Base.php::Logs.log"),
        *("Cart.save > src/Item.php::Item.price", "Cart.total > src/Item.php::Item.price"),
        "Cart.total > src/Item.php::pence",
    ]
    assert links(PHP, "OVERRIDES") == ["Cart.save > src/Base.php::Base.save"]


@pytest.mark.parametrize(
    ("path", "text", "tests"),
    [
        ("src/commonTest/kotlin/A.kt", "class A {\n@Test fun `it adds`() {}\nfun help() {}\n}", {"A.it adds"}),
        ("src/test/B.kt", 'import io.kotest.X\nclass B : FunSpec({\ntest("adds") { }\n})', {"B.adds"}),
        (
            "test/a_test.rb",
            'class A < T\ndef test_a; end\ntest "b c" do end\ndef help; end\nend',
            {"A.test_a", "A.b c"},
        ),
        ("spec/a_spec.rb", 'describe "A" do\ncontext "b" do\nit "c" do end\nend\nend', {"A.b.c"}),
        ("lib/a.rb", "class A\ndef test_connection; end\nend", set()),
        (
            "tests/ATest.php",
            "<?php class A { function testA() {} /** @test */ function b() {}#[Test] function c() {} function d() {} }",
            {"A.testA", "A.b", "A.c"},
        ),
        ("tests/B.php", "<?php describe('a', function () { it('b', fn () => 1); });", {"a.b"}),
    ],
)
def test_tests_are_known_by_each_convention(path, text, tests):
    assert resolved({path: text})[path].tests == tests


def test_ktor_routes_take_the_paths_of_their_groups():
    text = """
        fun Application.module(client: HttpClient) {
            routing {
                route("/api") {
                    authenticate { get("/health") { client.get("http://stock/items/$id") } }
                    carts()
                }
            }
        }
        fun Route.carts() {
            route("carts") { post { cache.get("a") } }
            val all = listOf(1)
            get("all") { }
        }
    """
    assert ends({"App.kt": text}) == [
        *(
            "provides GET /api/health",
            "consumes GET http://stock/items/{id}",
            "provides POST /carts",
            "provides GET /all",
        )
    ]
    prefixes = {each.router: each.prefix for each in resolved({"App.kt": text})["App.kt"].ports.mounts}
    assert prefixes["App.kt::carts"] == "/api"


def test_rails_routes_lead_to_their_actions():
    controller = "class Api::CartsController\n  def show; end\n  def pay; end\nend"
    routes = """
        Rails.application.routes.draw do
          namespace :api do
            resources :carts do
              post :pay, on: :member
              resources :items, only: %i[index]
            end
            get "basket" => "carts#show"
          end
        end
    """
    assert ends({"app/controllers/api/carts_controller.rb": controller, "config/routes.rb": routes}) == [
        "provides GET /api/carts/{id} Api.CartsController.show",
        "provides POST /api/carts/{id}/pay Api.CartsController.pay",
        "provides GET /api/carts/{cart_id}/items",
        "provides GET /api/basket Api.CartsController.show",
    ]


def test_sinatra_routes_and_ruby_clients():
    text = """
        class App < Sinatra::Base
          def conn = Faraday.new(url: ENV.fetch("STOCK", "http://stock"))
          namespace "/v1" do
            get("/carts/:id") { conn.get("/items/#{params}") }
          end
          post("/pay") { Net::HTTP::Post.new(URI("http://bank/pay")); config.fetch("a/b") }
        end
    """
    assert ends({"app.rb": text}) == [
        *("provides GET /v1/carts/:id", "consumes GET ${STOCK:http://stock}/items/{params}"),
        *("provides POST /pay", "consumes POST http://bank/pay"),
    ]


def test_laravel_slim_and_symfony_routes_and_php_clients():
    carts = """
        <?php namespace App;
        #[Route('/shop')]
        class Carts {
            #[Route('/carts/{id}', name: 'cart', methods: ['GET'])]
            function show($id) {
                $client = new \\GuzzleHttp\\Client(['base_uri' => 'http://stock']);
                $client->request('PUT', "/items/{$id}");
            }
        }
    """
    laravel = """
        <?php use App\\Carts;
        Route::middleware('auth')->prefix('v1')->group(function () {
            Route::get('basket', [Carts::class, 'show'])->name('basket');
            Route::apiResource('carts', Carts::class)->only(['show']);
        });
    """
    slim = "<?php $app->group('/v2', function ($g) { $g->post('/a', \\App\\Carts::class . ':show'); });"
    slim += "$app->get('/b', function () { $cache->get('/c', 1); });"
    tree = {"src/Carts.php": carts}
    assert ends(tree) == ["provides GET /shop/carts/{id} Carts.show", "consumes PUT http://stock/items/{id}"]
    assert ends(tree | {"routes/api.php": laravel}) == [
        *("provides GET /api/v1/basket Carts.show", "provides GET /api/v1/carts/{cart} Carts.show")
    ]
    assert ends(tree | {"index.php": slim}) == ["provides POST /v2/a Carts.show", "provides GET /b"]


def test_gems_and_composer_packages_are_read():
    gemspec = "Gem::Specification.new do |s|\n s.name = 'shop'\n s.add_dependency 'money', '~> 6.1', '!= 6.2'\nend"
    found = resolved({"shop.gemspec": gemspec, "composer.json": '{"name": "a/b", "require": {"c/d": "^1|^2"}}'})
    packages = [each.ports.package for each in found.values()]
    assert [(each.name, each.requires) for each in packages] == [
        *(("a/b", {"c/d": "^1|^2"}), ("shop", {"money": "~> 6.1, != 6.2"}))
    ]
    assert [admits("~> 6.1, != 6.2", each, "gem") for each in ("6.9", "6.2", "7.0")] == [True, False, False]
    assert [admits(each, "2.5", "composer") for each in ("^1|^2", "~2.1", "~2.1.0")] == [True, True, False]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.kt", 'val password = "{}"\nval secret = other1Value2'),
        ("a.rb", "x = <<~T\n  password: {}\nT\nsecret = other1Value2"),
        ("a.php", "<p>password={}</p><?php $secret = other1Value2;"),
        ("a.php", "<?php $x = <<<'T'\npassword={}\nT;\n$secret = other1Value2;"),
        ("a.vue", '<A password="{}" :secret="other1Value2"/>'),
        ("a.svelte", "<script>let password = '{}', secret = other1Value2</script>"),
    ],
)
def test_secrets_go_and_code_stays(path, text):
    assert readable_text(text.format("hX7pq2Lm9z").encode(), language_of(path)) == text.format("REDACTED")


@pytest.mark.parametrize(
    ("trace", "frames"),
    [
        (
            "/app/cart.rb:4:in 'Integer#/': divided by 0\n\tfrom /app/cart.rb:4:in 'block in Shop::Cart#empty?'\n"
            "\tfrom bin/run.rb:9:in `<main>'\n # ./spec/a_spec.rb:3:in `block (2 levels) in <top (required)>'",
            [("/app/cart.rb", 4, "empty?"), ("bin/run.rb", 9, ""), ("spec/a_spec.rb", 3, "")],
        ),
        (
            "PHP Fatal error:  Uncaught Error: no in /app/Item.php:7\nStack trace:\n#0 /app/Cart.php(12): "
            "Shop\\Item->price()\n#1 /app/index.php(3): Shop\\Cart::total(1)\n#2 {main}\n"
            "  thrown in /app/Item.php on line 7",
            [("/app/Item.php", 7, "price"), ("/app/Cart.php", 12, "total"), ("/app/index.php", 3, "")],
        ),
        (
            "\tat shop.Cart$total$1.invokeSuspend(Cart.kt:5)\n\tat shop.CartKt.pay$default(Cart.kt:9)",
            [("shop/Cart.kt", 5, "total"), ("shop/Cart.kt", 9, "pay")],
        ),
    ],
)
def test_stack_traces_give_each_place_its_function(trace, frames):
    assert [each[:3] for each in read_stacks(trace)[0]] == frames
