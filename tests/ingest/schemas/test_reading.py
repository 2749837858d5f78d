import pytest

from ingest.data.schemas.following import in_mapper
from ingest.data.schemas.reading import read_schema
from ingest.data.schemas.scripts import Sql
from tests.ingest.schemas.projects import MODELS, ON_MODELS, STANDING_ALONE

SCRIPTS = {
    "mysql": """# Orders; of a shop
        CREATE TABLE `customers` (`id` int NOT NULL AUTO_INCREMENT, PRIMARY KEY (`id`)) ENGINE=InnoDB;
        INSERT INTO `customers` VALUES (1, 'it\\'s; create table nothing (x int)');
        CREATE TABLE `orders` (`customer_id` int NOT NULL,
          `state` varchar(9) DEFAULT 'new' COMMENT 'Where it is; or was',
          KEY `ix` (`state`(4)),
          CONSTRAINT `fk` FOREIGN KEY (`customer_id`) REFERENCES `customers` (`id`)) COMMENT='Sales';""",
    "postgres": """CREATE TABLE public.orders (customer_id int NOT NULL, state varchar(9) DEFAULT 'new');
        CREATE FUNCTION f() RETURNS void AS $$ BEGIN; CREATE TABLE nothing (x int); END $$ LANGUAGE plpgsql;
        CREATE TABLE public.customers (id int);
        COMMENT ON TABLE public.orders IS 'Sales'; COMMENT ON COLUMN public.orders.state IS 'Where it is; or was';
        ALTER TABLE ONLY public.customers ADD CONSTRAINT pk PRIMARY KEY (id);
        ALTER TABLE ONLY public.orders ADD CONSTRAINT fk FOREIGN KEY (customer_id) REFERENCES public.customers;""",
    "tsql": """CREATE TABLE [dbo].[customers] ([id] [int] IDENTITY(1,1), PRIMARY KEY NONCLUSTERED ([id] ASC))
          ON [PRIMARY]
        CREATE TABLE [dbo].[orders] ([customer_id] [int] NOT NULL REFERENCES [dbo].[customers] ([id]),
          [state] [varchar](9) NULL -- Where it is; or was
        )
        GO
        ALTER TABLE [dbo].[orders] ADD CONSTRAINT [df] DEFAULT ('new') FOR [state]
        GO""",
    "one that no parser knows": """create table customers (id int primary key) in heap 7 striped;
        create table orders (customer_id int not null references customers (id) sparingly,
          state varchar(9) default 'new' packed tight comment 'Where it is; or was') laid out comment 'Sales';""",
}


def read(files, project=None):
    return read_schema([Sql(path, text) for path, text in files.items()], [project] if project else [], str)


def tables_of(found):
    return {each.name: each for each in found.schema.tables}


def joins_of(found):
    return {(str(each), each.grounds[0].kind) for each in found.schema.joins}


def cards_of(found):
    return {each.key: each.statement for extraction in found.metrics for each in extraction.findings}


@pytest.mark.parametrize("dialect", SCRIPTS)
def test_each_dialect_gives_the_same_tables(dialect):
    found = read({"schema.sql": SCRIPTS[dialect]})
    tables = tables_of(found)
    assert (sorted(tables), found.skipped) == (["customers", "orders"], [])
    assert [(each.name, each.type, each.nullable, each.default, each.comment) for each in tables["orders"].columns] == [
        ("customer_id", "int", False, None, None),
        ("state", "varchar(9)", True, "'new'", "Where it is; or was"),
    ]
    assert tables["orders"].comment == (None if dialect == "tsql" else "Sales")
    assert tables["customers"].primary_key == ("id",)
    assert joins_of(found) == {("orders.customer_id -> customers.id", "declared")}


def test_migrations_run_forwards_in_order():
    found = read(
        {
            "db/V10__last.sql": "alter table sales rename column buyer to client; drop table scratch;",
            "db/V1__first.sql": "create table users (id int primary key); create table scratch (x int);"
            "create table orders (buyer int references users, note text, coupon int references users);",
            "db/V2__next.sql": "alter table orders drop column note; alter table orders rename to sales;\n"
            "alter table sales add total numeric(9, 2) not null, drop constraint orders_coupon_fkey;\n"
            "-- +goose Down\ndrop table sales;",
            "db/V3__undone.down.sql": "drop table users;",
            "teardown.sql": "drop table users;",
        }
    )
    assert {name: [each.name for each in table.columns] for name, table in tables_of(found).items()} == {
        "users": ["id"],
        "sales": ["client", "coupon", "total"],
    }
    assert joins_of(found) == {("sales.client -> users.id", "declared")}


def test_a_second_definition_and_an_unreadable_statement_are_named():
    found = read({"a.sql": "create table t (x int, y int)", "b.sql": "create table t (x int);\n\nselect from where ("})
    assert tables_of(found)["t"].caveat == "a.sql defines it too, with y"
    assert [(each.path, "line 3" in each.reason) for each in found.skipped] == [("b.sql", True)]


def test_a_mapper_gives_its_join():
    mapper = """<mapper namespace="shop"><sql id="all">o.id, c.name</sql>
      <select id="find">select <include refid="all"/> from orders o join customers c on c.id = o.customer_id
        <where><if test="n > 0">and o.total &gt; #{n}</if>
          and o.id in <foreach collection="ids" open="(" close=")">#{id}</foreach></where></select></mapper>"""
    found = read_schema(list(in_mapper("shop", "OrderMapper.xml", mapper)), [], str)
    assert joins_of(found) == {("orders.customer_id -> customers.id", "code")}
    assert tables_of(found)["orders"].uses == {"shop:OrderMapper.xml": ["customer_id", "id", "total"]}


@pytest.mark.parametrize("semantics", [STANDING_ALONE, ON_MODELS], ids=["standing alone", "on models"])
def test_both_forms_of_dbt_give_the_same_formulas(semantics):
    found = read({}, MODELS | {"models/semantics.yml": semantics})
    cards = cards_of(found)
    assert found.skipped == []
    assert {name: each.whole_formula for name, each in cards.items()} == {
        "takings": "sum(rides.fare)",
        "trips": "count(rides.*)",
        "lyon_takings": "sum(rides.fare), where stations.city = 'Lyon'",
        "electric_share": "(count(rides.*) where rides.is_electric) / count(rides.*)",
        "growth": "sum(rides.fare) - (sum(rides.fare) 1 week earlier)",
        "month_takings": "sum(rides.fare) accumulated over the month to date",
    }
    assert cards["electric_share"].denominator == "count(rides.*)"
    assert cards["lyon_takings"].sources == ["rides.fare", "stations.city"]
    assert cards["takings"].grain == "day of rides.started_at; rides has one row per ride"
    assert joins_of(found) == {("rides.station_id -> stations.station_id", "declared")}
    assert tables_of(found)["stg_rides"].column("tip").made_from == [("raw_rides", "tip_cents")]


def test_a_metric_from_before_semantic_models():
    metrics = """metrics:
      - {name: riders, model: "ref('rides')", calculation_method: count_distinct, expression: ride_id,
         filters: [{field: fare, operator: '>', value: '0'}]}
      - {name: twice, calculation_method: derived, expression: "2 * {{ metric('riders') }}"}"""
    cards = cards_of(read({}, MODELS | {"models/metrics.yml": metrics}))
    assert cards["twice"].whole_formula == "2 * (count(distinct rides.ride_id) where rides.fare > 0)"


@pytest.mark.parametrize("given", ["{type: simple, type_params: {measure: lost}}", "{type: ratio, numerator: m}"])
def test_half_a_formula_is_no_formula(given):
    found = read({}, MODELS | {"models/metrics.yml": f"metrics:\n  - {{name: m, <<: {given}}}"})
    assert cards_of(found)["m"].whole_formula is None
    assert "the formula of m is missing" in found.skipped[0].reason


def test_a_test_of_relationships_declares_a_key():
    tests = """models:
      - name: rides
        columns:
          - {name: ride_id, data_tests: [unique, not_null]}
          - name: station_id
            tests: [{relationships: {arguments: {to: "ref('stations')", field: station_id}}}]"""
    found = read({}, MODELS | {"models/schema.yml": tests})
    assert joins_of(found) == {("rides.station_id -> stations.station_id", "declared")}
    assert tables_of(found)["rides"].primary_key == ("ride_id",)


def test_a_join_of_models_is_also_one_of_the_tables_below_them():
    model = "select city from {{ ref('rides') }} join {{ ref('stations') }} using (station_id)"
    assert joins_of(read({}, MODELS | {"models/cities.sql": model})) == {
        ("rides.station_id -> stations.station_id", "code"),
        ("raw_rides.dock -> raw_stations.id", "code"),
    }


def test_a_template_is_never_run_at_length():
    loops = "{% for a in [1, 2, 3, 4, 5, 6, 7, 8, 9] %}" * 12 + "{% endfor %}" * 12
    found = read({}, {"models/m.sql": f"select 1 {loops} from {{{{ ref('n') }}}}"})
    assert "too long" in found.skipped[0].reason
    assert tables_of(found)["m"].made_from == ["n"]


def test_a_docs_block_that_was_cut_is_named():
    found = read({}, MODELS | {"models/docs.md": "{% docs fare %}" + "long " * 5000 + "{% enddocs %}"})
    assert [(each.path, each.reason) for each in found.skipped] == [
        ("models/docs.md", "the docs block fare was cut to 20,000 characters")
    ]
