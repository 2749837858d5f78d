"""One small project in each compiled language. In each, a fix to the cart's total comes with its test."""

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>{}</artifactId>
<version>1</version>{}</project>
"""
JUNIT = """<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
</properties><dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>
</dependency></dependencies><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
<version>3.2.5</version></plugin></plugins></build>"""

# Lines that end in NEW come with the fix, and BUG stands for what it corrects.
FILES = {
    "go/go.mod": "module example.com/shop\n\ngo 1.19\n",
    "go/cart/cart.go": """package cart

type Cart struct{}
type Bag struct{}

func (b Bag) Total() int { return 0 }

func (c *Cart) Total() int {
	return BUG
}
""",
    "go/cart/cart_test.go": """package cart

import "testing"

func TestOther(t *testing.T) {}
func TestCart_Total(t *testing.T) {}
func TestSum(t *testing.T) { c := &Cart{}; c.Total() } NEW
func BenchmarkSum(b *testing.B) { c := &Cart{}; c.Total() }
""",
    "go/cart/suite_test.go": """//go:build slow && !windows

package cart

import (
	"testing"

	"github.com/stretchr/testify/suite"
)

type CartSuite struct{ suite.Suite }

func (s *CartSuite) TestEmpty() { c := &Cart{}; c.Total() }
func (s *CartSuite) TestOther() {}
func TestCarts(t *testing.T) { suite.Run(t, new(CartSuite)) }
""",
    "crates/till/Cargo.toml": '[package]\nname = "shop-till"\nversion = "0.1.0"\nedition = "2021"\n',
    "crates/till/src/lib.rs": "pub mod cart;\n",
    "crates/till/src/cart.rs": """pub struct Cart;

impl Cart {
    pub fn total<'a>(&'a self) -> u32 {
        BUG
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cart() -> Cart { Cart } NEW
    #[test] NEW
    fn sums() { Cart::total(&cart()); } NEW
    #[test]
    fn sums_nothing() {}
}
""",
    "crates/till/src/bin/ring.rs": """use shop_till::cart::Cart;
fn main() {}
#[test]
fn rings() { Cart::total(&Cart); }
""",
    "crates/till/tests/all/main.rs": "mod paying;\n",
    "crates/till/tests/all/paying.rs": "use shop_till::cart::Cart;\n#[test]\nfn pays() { Cart::total(&Cart); }\n",
    "java/pom.xml": POM.format("top", "<packaging>pom</packaging><modules><module>core</module></modules>"),
    "java/core/pom.xml": POM.format("core", JUNIT),
    "java/core/src/main/java/com/shop/util/Cart.java": """package com.shop.util;

public class Cart {
    static class Line {
        Line() {}
        void run() {}
    }

    public int total() {
        Runnable task = new Runnable() {
            public void run() {}
        };
        return BUG;
    }

    void run() {}
}
""",
    "java/core/src/test/java/com/shop/util/CartTest.java": """package com.shop.util;

import org.junit.Test;

public class CartTest {
    @Test public void other() {}
    @Test public void sums() { new Cart().total(); } NEW

    public abstract static class Base {
        @Test public void shared() { new Cart().total(); }
    }

    public static class Empty extends Base {}
}
""",
    "gradle/gradlew": "",
    "gradle/settings.gradle": "include 'app'\n",
    "gradle/app/src/main/java/app/Tax.java": "package app;\npublic class Tax { static void rate() {} }\n",
    "gradle/app/src/test/java/app/TaxTest.java": "package app;\nclass TaxTest { @Test void low() { Tax.rate(); } }\n",
    "ant/build.xml": "<project/>\n",
    "ant/src/old/Fee.java": "package old;\npublic class Fee { static void due() {} }\n",
    "ant/src/old/FeeTest.java": "package old;\nclass FeeTest { @Test void low() { Fee.due(); } }\n",
    "net/Shop/Cart.cs": """namespace Shop;

public class Cart
{
    public Cart(int size) {}

    public int Total()
    {
        return BUG;
    }
}
""",
    "net/Shop.Tests/Shop.Tests.csproj": "<Project/>\n",
    "net/Shop.Tests/CartTests.cs": """namespace Shop.Tests;

public class CartTests
{
    [Fact] public void Total_Empty_IsZero() {}
    [Fact] public void Sums() { new Cart(1).Total(); } NEW
    [Fact] public void Other() {}
}
""",
    "cpp/CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(shop CXX)
enable_testing()
find_package(GTest REQUIRED)
add_executable(all_tests cart_test.cc)
target_link_libraries(all_tests GTest::gtest_main)
gtest_discover_tests(all_tests)
""",
    "cpp/cart.h": """namespace shop {
struct Cart {
  int Total() const {
    return BUG;
  }
};
}
""",
    "cpp/cart_test.cc": """#include <gtest/gtest.h>
#include "cart.h"

TEST(CartTest, SumsNothing) {}
TEST(CartTest, Sums) { shop::Cart cart; cart.Total(); } NEW
""",
}
GO, RUST, JAVA = "go/cart/cart.go", "crates/till/src/cart.rs", "java/core/src/main/java/com/shop/util/Cart.java"
CSHARP, CPP = "net/Shop/Cart.cs", "cpp/cart.h"
FIXED = ("go/", "crates/", "java/", "net/", "cpp/")


def build_polyglot(repo):
    """Returns the fixes."""
    before = {
        path: "".join(line for line in text.replace("BUG", "1").splitlines(True) if not line.endswith(" NEW\n"))
        for path, text in FILES.items()
    }
    repo.commit(before, "Add carts")
    after = {path: text.replace("BUG", "0").replace(" NEW\n", "\n") for path, text in FILES.items()}
    projects = ({path: after[path] for path in FILES if path.startswith(top)} for top in FIXED)
    return [repo.commit(files, "Fix the total of an empty cart") for files in projects]
