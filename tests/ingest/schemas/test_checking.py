import pytest

from graph.errors import BadInput

SCHEMA = """create table customers (id int primary key, region_id int, name text);
create table regions (id int primary key, name text);
create table orders (id int primary key, customer_id int references customers, shop int, total int);
create table payments (id int, customer_id int references orders (customer_id));
create table lines (shop int, order_id int, foreign key (shop, order_id) references orders (shop, id));"""
BLOCKED = [
    "select * from orders join customers on orders.customer_id = customers.id",
    "SELECT 1 FROM Public.CUSTOMERS AS o LEFT JOIN `Orders` c ON (c.Customer_ID = o.ID) AND c.total > 0",
    "select top 5 * from [dbo].[orders] [o] inner join [customers] [c] on [c].[id] = [o].[customer_id]",
    "select name from orders, customers c where total > %s and customer_id = c.id",
    "select 1 from orders o, customers c where o.customer_id = c.id(+)",
    "select * from orders join payments using (customer_id)",
    "select * from (select customer_id from orders) a natural join payments",
    "with a as (select customer_id as k from orders), b (n) as (select id from customers)"
    " select 1 from a join b on k = n",
    "with orders as (select * from orders), c as (select * from customers)"
    " select 1 from orders join c on c.id = customer_id",
    "select 1 from (select id k from regions union all select id from customers) u join orders on customer_id = u.k",
    "select * from (select o.customer_id a, c.id b from orders o, customers c) x where a = b",
    "select * from regions r join (orders o join customers c on o.customer_id = c.id) on r.id = c.region_id",
    "select * from customers where id not in (select customer_id from orders)",
    "select * from customers c where exists (select 1 from orders where customer_id = c.id)",
    "select (select sum(total) from orders o where o.customer_id = c.id) from customers c",
    "select * from customers c, lateral (select total from orders where customer_id = c.id) t",
    "select * from customers c where c.id = any (select customer_id from orders)",
    "select 1 from orders o join customers c on cast(o.customer_id as text) = trim(c.id) or o.shop = c.region_id",
    "select 1 from orders o join customers c on (o.customer_id, o.shop) = (c.id, c.region_id)",
    "select 1 from orders o join customers c on o.customer_id is not distinct from c.id",
    "select 1 from orders o join customers c on not (o.customer_id <> c.id)",
    "select 1 from lines l join orders o on o.id = l.order_id and o.shop = l.shop",
    "update orders o set total = 0 from customers c where c.id = o.customer_id",
    "update orders o join customers c on c.id = o.customer_id set o.total = 0",
    "delete from orders using customers where customers.id = orders.customer_id",
    "merge into orders o using customers c on c.id = o.customer_id when matched then update set total = 0",
    "insert into lines (shop) select shop from orders o join customers c on c.id = o.customer_id",
    "begin; -- it's first\nselect 1; create view v as select 1 from orders o join customers c on c.id = customer_id",
    "explain select 1 from {{ ref('orders') }} o join {{ ref('customers') }} c on c.id = o.customer_id",
]
FLAGGED = [
    "select 1 from customers c join regions r on r.id = c.region_id",
    "select 1 from orders customers join regions orders on orders.id = customers.customer_id",
    "select 1 from lines l join orders o on o.id = l.order_id",
    "select 1 from orders, customers",
    "select 1 from orders o join customers c on o.total > c.id",
    "select 1 from orders o join archive.orders a on a.id = o.id",
    "select 1 from orders o join orders a on a.id = o.id or a.total = 0",
    "select 1 from elsewhere e join unheard u on u.id = e.u_id",
]
CLEAN = [
    "select 'orders.customer_id = customers.id' from orders -- join customers on customer_id = customers.id",
    "with customers as (select 1 as id) select 1 from orders join customers on customers.id = orders.customer_id",
    "select customer_id from orders union select id from customers",
    "select 1 from orders o join (select id, total from orders) t on t.id = o.id",
]


@pytest.fixture(scope="module")
def check(lore):
    lore.ask("ingest", "sql-checks", files=[{"name": "schema.sql", "text": SCHEMA}])
    for join in lore.ask("joins", "sql-checks")["joins"]:
        lore.ask("retract", id=join["id"], reason="wrong")
    return lambda sql, **fields: lore.ask("check/sql", "sql-checks", sql=sql, **fields)


@pytest.mark.parametrize("sql", BLOCKED)
def test_a_retracted_join_is_blocked_however_it_is_written(check, sql):
    answer = check(sql)
    assert (answer["passed"], answer["joins"][0]["outcome"]) == (False, "blocked")


@pytest.mark.parametrize("sql", FLAGGED)
def test_any_other_join_that_is_not_verified_is_flagged(check, sql):
    answer = check(sql)
    assert (answer["passed"], [each["outcome"] for each in answer["joins"]]) == (True, ["flagged"])


@pytest.mark.parametrize("sql", CLEAN)
def test_what_joins_no_two_tables_is_left_alone(check, sql):
    assert check(sql)["joins"] == []


@pytest.mark.parametrize(
    "sql",
    [
        "hello world",
        "select",
        "select * from orders where (",
        "select 'open",
        "-- nothing",
        "select 1; call f()",
        "(" * 9000,
    ],
    ids=range(7),
)
def test_what_cannot_be_read_never_passes(check, sql):
    with pytest.raises(BadInput, match="nothing was checked"):
        check(sql)


def test_the_exit_code_tells_a_block_from_a_flag_and_an_error(lore, check):
    def run(sql):
        return lore.cli("check", "--sql", "-", "--repo", "sql-checks", stdin=sql.encode("utf-16")).returncode

    assert [run(BLOCKED[0]), run(FLAGGED[0]), run("select (")] == [1, 0, 2]


def test_a_join_is_verified_only_where_rows_must_agree_on_it_in_the_measured_tables(store):
    store.ingest()
    both, equal = "select 1 from orders o join customers c on", "o.customer_id = c.id"
    verified = [
        f"{both} not (o.customer_id <> c.id or o.amount = 0)",
        f"{both} not not ({equal})",
        f"{both} {equal} and (o.amount > 5 or c.name = 'a')",
        f"{both} ({equal} and o.amount > 5) or (c.id = o.customer_id and c.name = 'a')",
        f"select 1 from main.orders o left join main.customers c on {equal}",
        "select 1 from customers where name = 'a' or id not in (select customer_id from orders)",
        f"select 1 from customers c where not exists (select 1 from orders o where {equal})",
    ]
    flagged = [
        f"{both} not ({equal})",
        f"{both} not ({equal} and o.amount > 5)",
        f"{both} not (o.customer_id <> c.id and o.amount > 5)",
        f"{both} {equal} or 1 = 1",
        f"{both} o.amount > 5 and ({equal} or o.customer_id is null)",
        f"{both} ({equal}) is not true",
        f"{both} ({equal}) = false",
        f"{both} coalesce({equal}, true)",
        f"{both} case when {equal} then 0 else 1 end = 1",
        f"{both} o.customer_id in (c.id, 7)",
        f"{both} o.customer_id not in (c.id)",
        f"select 1 from orders o, customers c where {equal} or c.name = 'a'",
        f"select 1 from orders o cross join customers c left join (select 1 n) x on {equal}",
        f"select 1 from archive.orders o join customers c on {equal}",
        f"select 1 from archive.orders o join archive.customers c on {equal}",
        f"select 1 from one.main.orders o join other.main.customers c on {equal}",
    ]
    outcomes = {sql: {each["outcome"] for each in store.check(sql)["joins"]} for sql in (*verified, *flagged)}
    assert outcomes == {each: {"verified"} for each in verified} | {each: {"flagged"} for each in flagged}
