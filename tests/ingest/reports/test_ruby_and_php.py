"""The cases are as rspec_junit_formatter 0.4, minitest-reporters 1.8 and PHPUnit 9.6 wrote them for these tests."""

import pytest

from graph.model.access import Caller
from graph.model.reads import ReadRequest
from ingest.reports.junit import Case, read_junit
from ingest.reports.matching import TestMatcher as Matcher

CART = "class Cart\n  def total; end\nend\n"
FILES = {
    "rs/Gemfile": 'gem "rspec"\n',
    "rs/lib/cart.rb": CART,
    "rs/spec/support/priced.rb": 'RSpec.shared_examples "a priced thing" do\n  it("has a price") {}\nend\n',
    "rs/spec/models/cart_spec.rb": r"""
module Shop
  RSpec.describe(Box) { it("holds") {} }
end
RSpec.describe Cart, type: :model do
  it_behaves_like "a priced thing"
  describe "#total" do
    it("doubles") { Cart.new.total }
    context("when empty", :slow) { it("is 0.0, isn't it?", :focus) {} }
    it { expect(2).to eq 2 }
    [1, 2].each { |n| it("takes #{n} items") {} }
    it("doubles " "again") {}
  end
  describe ".new" do
    include_examples "a priced thing"
    specify("doubles") {}
  end
end
""",
    "mt/Gemfile": 'gem "minitest"\n',
    "mt/lib/cart.rb": CART,
    "mt/test/cart_test.rb": """require "cart"
module Shop
  class CartTest < Minitest::Test
    def test_total; end
  end
  class BigCartTest < CartTest; end
end
class Shop::RailsCartTest < ActiveSupport::TestCase
  test("doesn't add v1.2 twice") { Cart.new.total }
  test("knows line_items and eBay") {}
  test("takes #{1} item") {}
end
module Admin
  class CartTest < Minitest::Test
    def test_total; end
  end
end
""",
    "mt/test/more_test.rb": 'require_relative "cart_test"\nclass MoreCartTest < Shop::RailsCartTest; end\n',
    "mt/spec/cart_spec.rb": """require "cart"
describe Cart do
  it("doubles") { Cart.new.total }
  describe "#total" do
    describe("when empty") { it("is zero") {} }
    it("doubles") {}
  end
end
""",
    "php/tests/CartTest.php": "<?php namespace Shop\\Tests; class CartTest { function testTotal() {} }",
    "php/tests/Base.php": "<?php namespace Shop\\Tests; abstract class Base { function testRows() {} }",
    "php/tests/Prices.php": "<?php namespace Shop\\Tests; trait Prices { function testFromTrait() {} }",
    "php/tests/Unit/CartTest.php": r"""<?php
namespace Shop\Tests\Unit;
class CartTest extends \Shop\Tests\Base {
    use \Shop\Tests\Prices;
    function testTotal() {}
    /** @test */
    function it_doubles() {}
}
""",
}
RSPEC = ("./spec/models/cart_spec.rb", "spec.models.cart_spec")
MINITEST, SPEC = "test/cart_test.rb", "spec/cart_spec.rb"
PHPUNIT = ("/ci/php/tests/Unit/CartTest.php", "Shop.Tests.Unit.CartTest")
CASES = [
    (*RSPEC, "Shop::Box holds", "Shop.Box.holds"),
    (*RSPEC, "Cart#total doubles", "Cart.#total.doubles"),
    (*RSPEC, "Cart#total doubles again", "Cart.#total.doubles again"),
    (*RSPEC, "Cart.new doubles", "Cart..new.doubles"),
    (*RSPEC, "Cart#total when empty is 0.0, isn't it?", "Cart.#total.when empty.is 0.0, isn't it?"),
    (*RSPEC, "Cart#total takes 2 items", "Cart.#total.takes #{n} items"),
    (*RSPEC, "Cart behaves like a priced thing has a price", "a priced thing.has a price"),
    (*RSPEC, "Cart.new has a price", "a priced thing.has a price"),
    (*RSPEC, "Cart#total is expected to eq 2", None),
    (MINITEST, "Shop::CartTest", "test_total", "Shop.CartTest.test_total"),
    (MINITEST, "Admin::CartTest", "test_total", "Admin.CartTest.test_total"),
    (MINITEST, "Shop::BigCartTest", "test_total", "Shop.CartTest.test_total"),
    (MINITEST, "CartTest", "test_total", None),
    (MINITEST, "Shop::RailsCartTest", "test_doesn't_add_v1.2_twice", "Shop.RailsCartTest.doesn't add v1.2 twice"),
    (MINITEST, "Shop::RailsCartTest", "test_takes_1_item", "Shop.RailsCartTest.takes #{1} item"),
    (MINITEST, "MoreCartTest", "test_knows_line_items_and_eBay", "Shop.RailsCartTest.knows line_items and eBay"),
    (SPEC, "Cart", "test_0001_doubles", "Cart.doubles"),
    (SPEC, "Cart::#total", "test_0001_doubles", "Cart.#total.doubles"),
    (SPEC, "Cart::#total::when empty", "test_0001_is zero", "Cart.#total.when empty.is zero"),
    (*PHPUNIT, "testTotal", "CartTest.testTotal"),
    (*PHPUNIT, "it_doubles", "CartTest.it_doubles"),
    (*PHPUNIT, "testRows with data set #0", "Base.testRows"),
    (*PHPUNIT, 'testRows with data set "a.b (c)"', "Base.testRows"),
    (*PHPUNIT, "testFromTrait", "Prices.testFromTrait"),
    ("", PHPUNIT[1], "testTotal", "CartTest.testTotal"),
    ("", "Other.CartTest", "testTotal", None),
]


@pytest.fixture(scope="module")
def carts(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    return repo


def test_a_case_matches_its_own_test_and_no_other(lore, carts):
    matcher = Matcher(lore.service.context(Caller("me", "me"), ReadRequest(repo=carts.path.name)), carts.path.name)
    found = [[each.qualname for each in matcher.matches(Case(*case[:3], "passed"))] for case in CASES]
    assert found == [[test] if test else [] for *_, test in CASES]


def test_specs_go_to_their_own_runner_and_an_inherited_test_runs_in_each_class(lore, carts):
    def commands(folder):
        return [
            each["command"] for each in lore.ask("impact", carts, id=f"{folder}/lib/cart.rb::Cart.total")["commands"]
        ]

    assert commands("rs") == ["(cd rs && bundle exec rspec spec/models/cart_spec.rb)"]
    start, _, files = "".join(commands("mt")).rpartition("' ")
    assert (
        start == "(cd mt && bundle exec ruby -Ilib:test:spec -e 'require File.expand_path(ARGV.shift) until ARGV.empty?"
    )
    assert set(files.rstrip(")").split()) == {SPEC, MINITEST, "test/more_test.rb"}


@pytest.mark.parametrize(("given", "file"), [("tests/A.php::it adds", "tests/A.php"), ("A (Tests\\A)::Adds", "")])
def test_a_title_is_no_part_of_a_files_name(given, file):
    assert read_junit(f'<testsuite><testcase name="adds" file="{given}"/></testsuite>')[0].file == file
