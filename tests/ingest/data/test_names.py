"""Every pair here fits perfectly by its values, so the names alone decide."""

import pytest

from tests.ingest.data.databases import cycle, grades, ids, join, verified


def pair(sqlite, child, parent, *, spell=int):
    (child_table, column), (parent_table, key) = child.split("."), parent.split(".")
    keys = [spell(each) for each in ids(20)]
    if child_table == parent_table:
        return sqlite.make({parent_table: {key: keys, column: cycle(keys[:4], 20)}})
    return sqlite.make(
        {parent_table: {key: keys, "note": ["x"] * 20}, child_table: {"memo": ["x"] * 60, column: cycle(keys, 60)}}
    )


@pytest.mark.parametrize(
    "expected",
    [
        "orders.customer_id -> customers.id",
        "Orders.CustomerID -> Customers.ID",
        "ORDERS.CUSTOMERID -> CUSTOMER.CUSTOMERID",
        "orders.customer -> customers.id",
        "orders.id_customer -> customer.id",
        "orders.fk_customer -> customer.pk_customer",
        "pedidos.cod_cliente -> clientes.cod_cliente",
        "items.category_id -> categories.id",
        "items.status_id -> statuses.id",
        "items.warehouse_id -> warehouses.id",
        "items.purchase_id -> purchases.id",
        "items.size_id -> sizes.id",
        "items.sku_id -> skus.id",
        "items.box_id -> boxes.id",
        "items.cookie_id -> cookies.id",
        "roles.person_id -> people.id",
        "orders.billing_address_id -> addresses.id",
        "orders.address2_id -> addresses.id",
        "transfers.account_id_from -> accounts.id",
        "transfers.from_account_id -> accounts.account_id",
        "flights.origin_airport -> airports.id",
        "staff.dept_id -> departments.id",
        "staff.deptno -> dept.deptno",
        "reports.wo_id -> work_orders.id",
        "reports.wo_no -> work_order.wo_no",
        "reports.workorderid -> WorkOrder.Id",
        "fct_sales.product_key -> dim_product.product_key",
        "FactSales.ProductKey -> DimProduct.Id",
        "t_order.user_id -> t_user_info.id",
        "raw_orders.store_id -> raw_stores.id",
        "blog_post.user_id -> auth_user.id",
        "wp_posts.user_id -> wp_users.ID",
        "tickets.type_id -> ticket_types.id",
        "nodes.parent_id -> nodes.id",
        "categories.parent_category_id -> categories.category_id",
        "employees.reports_to -> employees.employee_id",
        "emp.mgr -> emp.empno",
        "t_x1.khbh -> t_x2.khbh",
        "ddmx.khbh -> khxx.id",
        "ddmx.kh_id -> t_kh.id",
        "dingdan.kehu_id -> 客户表.编号",
        "ddmx.khbh -> 客户.客户编号",
        "订单.收货地址编号 -> 地址.编号",
        "订单.客户ID -> 客户资料.ID",
        "部门.上级部门编号 -> 部门.部门编号",
        "订单.客戶編號 -> 客戶資料.編號",
    ],
)
def test_names_that_give_grounds(sqlite, expected):
    assert verified(pair(sqlite, *expected.split(" -> "))) == {expected}


@pytest.mark.parametrize(
    "unfounded",
    [
        "orders.id -> customers.id",
        "orders.quantity -> customers.id",
        "orders.status -> customers.status",
        "stats.orders -> orders.id",
        "stats.order_count -> orders.id",
        "stats.num_orders -> orders.id",
        "carts.goods_num -> goods.id",
        "songs.track_number -> tracks.id",
        "lines.discount -> discounts.id",
        "payments.order_id -> order_items.id",
        "tickets.type_id -> customer_types.id",
        "orders.external_customer_id -> customers.id",
        "orders.owner_id -> users.id",
        "departments.manager_id -> departments.id",
        "trips.car_id -> carriers.id",
        "bom.part_id -> partners.id",
        "likes.post_id -> postcodes.id",
        "订单.管道号 -> 工单.工单号",
        "订单.客户数 -> 客户.编号",
    ],
)
def test_names_that_give_none(sqlite, unfounded):
    child, parent = unfounded.split(" -> ")
    assert grades(pair(sqlite, child, parent), [join(child, parent, "proposed")])[unfounded] == "candidate"


@pytest.mark.parametrize("expected", ["lines.sku -> products.sku", "users.country -> countries.code"])
def test_a_code_needs_no_marker(sqlite, expected):
    assert verified(pair(sqlite, *expected.split(" -> "), spell=lambda n: f"X{chr(64 + n)}")) == {expected}


@pytest.mark.parametrize("guess", ["posts.created_by -> users.id", "orders.ship_via -> shippers.id", "a.c2 -> b.c1"])
def test_a_guess_is_offered_as_a_candidate(sqlite, guess):
    assert grades(pair(sqlite, *guess.split(" -> "))) == {guess: "candidate"}


def test_a_prefix_on_every_column_is_no_part_of_its_name(sqlite):
    location = sqlite.make(
        {
            "vendor": {"v_vendkey": ids(9), "v_name": ["x"] * 9},
            "bill": {"b_no": ids(30), "b_vendkey": cycle(ids(9), 30)},
        }
    )
    assert verified(location) == {"bill.b_vendkey -> vendor.v_vendkey"}


def test_a_unique_foreign_key_and_a_backup_are_false_parents(sqlite):
    keys = {"user_id": ids(20)}
    location = sqlite.make(
        {
            "users": {"id": ids(20)},
            "profiles": keys,
            "users_bak": {"id": ids(20)},
            "posts": {"user_id": cycle(ids(20), 60)},
        }
    )
    assert grades(location) == {"posts.user_id -> users.id": "verified", "profiles.user_id -> users.id": "candidate"}


def test_two_parents_that_the_names_cannot_tell_apart_verify_neither(sqlite):
    location = sqlite.make(
        {"crm_user": {"id": ids(9)}, "erp_user": {"id": ids(9)}, "log": {"user_id": cycle(ids(9), 30)}}
    )
    assert grades(location) == {"log.user_id -> crm_user.id": "candidate", "log.user_id -> erp_user.id": "candidate"}


def test_a_reference_whose_table_another_column_names_is_not_verified(sqlite):
    notes = {"id": ids(30), "parent_type": cycle(["post", "photo"], 30), "parent_id": cycle(ids(5), 30)}
    assert verified(sqlite.make({"notes": notes})) == set()


def test_a_comment_may_name_the_parent(sqlite):
    location = sqlite.run(
        "create table a (k int); create table b (k int); create table c (\n-- see b.k\nx int)",
        "insert into a values (1), (2); insert into b values (1), (2); insert into c values (1), (1), (2)",
    )
    assert verified(location) == {"c.x -> b.k"}


def test_a_few_rows_that_happen_to_be_unique_are_no_parent(sqlite):
    location = sqlite.make({"reviews": {"shop_id": ids(5), "stars": [4] * 5}, "orders": {"shop_id": cycle(ids(5), 30)}})
    assert grades(location) == {"orders.shop_id -> reviews.shop_id": "candidate"}


def test_a_position_is_not_the_id_of_a_table_of_its_name(sqlite):
    assert verified(sqlite.make({"lines": {"id": ids(50)}, "picks": {"line_no": cycle(ids(3), 30)}})) == set()


def test_the_prefix_of_the_values_hints_at_a_table(sqlite):
    notes = {"id": ids(30), "ref": [f"WO-{each:04}" for each in cycle(ids(9), 30)]}
    location = sqlite.make({"work_orders": {"id": ids(50)}, "notes": notes})
    assert grades(location) == {"notes.ref -> work_orders.id": "candidate"}


@pytest.mark.parametrize("comment", ["Primary key.", "Foreign key", "Unique ID", "自增ID", "业务主键", "外键"])
def test_a_comment_that_fits_any_key_joins_nothing(sqlite, comment):
    location = sqlite.run(
        f"create table a (x int /* {comment} */, t text); create table b (y int /* {comment} */)",
        "insert into a values (1, ''), (2, ''); insert into b values (1), (1), (2)",
    )
    assert verified(location) == set()
