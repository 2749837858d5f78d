"""gRPC, topics and tables, and the fields of all kinds."""

import pytest

from graph.query.contracts.answer import mismatches
from graph.query.contracts.imports import admits
from tests.graph.query.contracts.systems import ends, joined, system
from tests.ingest.code.trees import parsed

PROTO = """syntax = "proto3"; package shop.v1;
service Cart { // rpc Old(A) returns (B);
  rpc AddItem(Add) returns (Done) { option (a) = { b: "}" }; }
}
message Add { string user = 1; Item item = 2; }
message Item { oneof id { int32 count = 1; } }
message Done {}
"""
RPC_SERVERS = {
    "s.py": (
        "import cart_pb2_grpc as g\nclass S(g.CartServicer):\n def AddItem(self, r, c): ...\n def helper(self): ..."
    ),
    "s.go": (
        'package s\nimport pb "x.io/pb"\ntype s struct{}\n'
        "func (*s) AddItem() {}\nfunc f() { pb.RegisterCartServer(g, &s{}) }"
    ),
    "S.java": "class S extends CartGrpc.CartImplBase { public void addItem(Add a, Observer o) {} }",
    "S.cs": "class S : Cart.CartBase { public override Task AddItem(Add a) {} }",
    "s.js": "server.addService(shop.Cart.service, { addItem(call, done) {} })",
    "s.rs": "use pb::cart_server::Cart;\nstruct S;\nimpl Cart for S { async fn add_item(&self) {} }",
    "s.cc": "class S final : public Cart::Service { Status AddItem(Context* c) override {} };",
}
RPC_CLIENTS = {
    "c.py": (
        "import cart_pb2_grpc as g\nclass C:\n def __init__(s, c): s.cart = g.CartStub(c)\n def f(s): s.cart.AddItem(1)"
    ),
    "c.go": (
        'package c\nimport pb "x.io/pb"\ntype c struct{ cart pb.CartClient }\n'
        "func (c c) f() { r, _ := c.cart.AddItem(1); r.GetUser() }"
    ),
    "C.java": "import io.grpc.*; class C { void f() { CartGrpc.newBlockingStub(c).withDeadline(1).addItem(1); } }",
    "C.cs": "using Grpc.Core; class C(Cart.CartClient cart) { void F() { cart.AddItemAsync(1); } }",
    "c.js": "const g = require('@grpc/grpc-js'), p = g.loadPackageDefinition(d).shop\nnew p.Cart(a).addItem({})",
    "c.rs": "use pb::cart_client::CartClient;\nfn f() { let mut c = CartClient::connect(a).await?; c.add_item(1); }",
    "c.cc": (
        "#include <grpcpp/grpcpp.h>\nclass C { std::unique_ptr<Cart::Stub> stub_; void f() { stub_->AddItem(1); } };"
    ),
}
PUBLISHERS = {
    "p.py": 'import os\nfrom kafka import KafkaProducer\nT = os.getenv("T", "paid")\nKafkaProducer().send(T, b"")',
    "p.js": "import { Kafka } from 'kafkajs'\nconst p = new Kafka().producer()\np.send({ topic: 'paid', messages })",
    "p.go": (
        'package p\nimport "github.com/IBM/sarama"\nconst t = "paid"\n'
        "func f() { m := &sarama.ProducerMessage{Topic: t} }"
    ),
    "P.java": 'class P { KafkaTemplate<A, B> k; void f() { k.send("paid", 1); } }',
    "P.cs": 'using Confluent.Kafka; class P { void F() { producer.ProduceAsync("paid", m); } }',
}
LISTENERS = {
    "l.py": 'from confluent_kafka import Consumer\nConsumer({}).subscribe(["paid", "sent"])',
    "L.java": 'class L { @KafkaListener(topics = "${t:paid}") void f() {} }',
    "l.go": (
        'package l\nimport "github.com/segmentio/kafka-go"\nfunc f() { '
        'kafka.NewReader(kafka.ReaderConfig{Topic: "paid"}) }'
    ),
    "l.rs": 'use rdkafka::consumer::Consumer;\nfn f() { consumer.subscribe(&["paid"]); }',
}


@pytest.mark.parametrize("path", RPC_SERVERS)
def test_an_rpc_is_served_in_each_language(path):
    server = {path: RPC_SERVERS[path], "cart.proto": PROTO}
    assert joined(web={"c.py": RPC_CLIENTS["c.py"]}, cart=server) == ["web > cart: shop.v1.Cart/AddItem"]
    assert len(ends(server, "provides")) == 1


@pytest.mark.parametrize("path", RPC_CLIENTS)
def test_an_rpc_is_called_in_each_language(path):
    client, server = {path: RPC_CLIENTS[path]}, {"s.py": RPC_SERVERS["s.py"], "cart.proto": PROTO}
    assert joined(web=client, cart=server) == ["web > cart: shop.v1.Cart/AddItem"]
    assert len(ends(client, "consumes")) == 1


def test_a_namesake_in_another_package_and_a_stub_that_is_never_called_link_nothing():
    server = {"s.py": RPC_SERVERS["s.py"], "cart.proto": PROTO}
    assert joined(web={"c.py": RPC_CLIENTS["c.py"], "c.proto": PROTO.replace("v1", "v2")}, cart=server) == []
    assert joined(web={"c.py": "import cart_pb2_grpc as g\nstub = g.CartStub(1)"}, cart=server) == []


@pytest.mark.parametrize(
    ("publisher", "listener"), [*((p, "l.py") for p in PUBLISHERS), *(("p.py", x) for x in LISTENERS)]
)
def test_a_listener_consumes_what_a_publisher_provides(publisher, listener):
    assert joined(pay={publisher: PUBLISHERS[publisher]}, mail={listener: LISTENERS[listener]}) == ["mail > pay: paid"]


def test_a_topic_joins_only_within_one_kind_of_broker_and_follows_its_wildcards():
    pay = {"p.py": 'import pika\nchannel.basic_publish(exchange="x", routing_key="order.paid", body=b)'}
    mail = {"l.js": "require('amqplib')\nchannel.bindQueue(q, 'x', 'order.*')"}
    other = {"l.py": 'import redis\nredis.Redis().pubsub().subscribe("order.paid")'}
    other["m.py"] = 'import pika\nchannel.queue_bind(exchange="y", queue="q", routing_key="order.paid")'
    assert joined(pay=pay, mail=mail, other=other) == ["mail > pay: order.paid"]


SCHEMA = """-- orders; and more
CREATE TABLE IF NOT EXISTS `orders` (
  id INT PRIMARY KEY,
  total DECIMAL(9, 2) NOT NULL,
  state VARCHAR(9) DEFAULT 'new'
) ENGINE=InnoDB;
INSERT INTO orders VALUES (1, 2, 'a;b');
"""


def test_a_query_reaches_its_table_for_certain_only_within_its_repo():
    query = 'def f(n): run("WITH o AS (SELECT total FROM orders " + "WHERE id = %s) SELECT * FROM o", n)'
    prose = 'say("select one from orders")'
    assert joined(shop={"a.py": query, "b.py": prose, "s.sql": SCHEMA}, bi={"a.py": query}) == [
        "bi > shop: orders?",
        "shop > shop: orders",
    ]
    assert [(each.qualname, each.ranges[0]) for each in parsed("s.sql", SCHEMA).symbols][::3] == [
        ("orders", (2, 6)),
        ("orders.state", (5, 5)),
    ]


def differing(**repos):
    found = mismatches(system(**repos).joined.connections)
    return sorted(f"{each.aspect} of {each.provider.partition('::')[2]}" for each in found)


def test_a_copied_proto_that_has_drifted_differs_in_number_type_and_optionality():
    server = {"s.py": RPC_SERVERS["s.py"], "cart.proto": PROTO}
    copy = PROTO.replace("string user = 1", "optional string user = 3").replace("int32", "int64")
    assert differing(web={"c.py": RPC_CLIENTS["c.py"], "c.proto": PROTO}, cart=server) == []
    assert differing(web={"c.py": RPC_CLIENTS["c.py"], "c.proto": copy}, cart=server) == [
        "number of Add.user",
        "optionality of Add.user",
        "type of Item.count",
    ]


def test_protobuf_fields_with_one_number_and_values_of_an_enum_are_compared():
    def side(field, values):
        return PROTO.replace("Item item = 2;", f"{field} = 2; Level level = 3;") + f"enum Level {{ {values} }}"

    web = {"c.py": RPC_CLIENTS["c.py"], "c.proto": side("bool rush", "OUT = 1;")}
    cart = {"s.py": RPC_SERVERS["s.py"], "c.proto": side("string site", "LOW = 1; OUT = 2;")}
    assert differing(web=web, cart=cart) == ["number of Level.OUT", "type of Add.site"]


API = """
class Order(BaseModel):
    unit_count: int = 1
    note: str
    price: float
@app.post("/orders")
def add(order: Order): ...
"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "a.ts",
            "interface Body { unitCount: number; note?: string; price: string }\n"
            "function f(b: Body) { fetch('http://shop/orders', { method: 'POST' }) }",
            ["optionality of Order.note", "type of Order.price"],
        ),
        (
            "a.go",
            'package a\ntype Order struct {\nN string `json:"unit_count"`\nNote string\n}\n'
            'func f(o Order) { http.Post("http://shop/orders") }',
            ["type of Order.unit_count"],
        ),
        (
            "A.java",
            'class Order { @JsonProperty("unit_count") private int n = 5; double price; }\n'
            'class A { void f(Order o) { rest.postForObject("http://shop/orders", o); } }',
            ["default of Order.unit_count"],
        ),
        (
            "a.rs",
            "struct Order {\n#[serde(default)]\npub note: String, price: f64 }\n"
            'fn f(o: Order) { client.post("http://shop/orders"); }',
            ["optionality of Order.note"],
        ),
        (
            "A.cs",
            "class Order { public string? Note { get; set; } public int UnitCount { get; set; } = 1; }\n"
            'class A { void F(Order o) { c.PostAsync("http://shop/orders", o); } }',
            ["optionality of Order.note"],
        ),
    ],
)
def test_the_classes_on_two_sides_of_a_request_are_compared(path, text, expected):
    assert differing(web={path: text}, shop={"a.py": API}) == expected


def test_a_model_is_compared_with_its_table():
    model = '@Table(name = "orders") class Order { String total; String state = "open"; }'
    assert differing(shop={"Order.java": model, "s.sql": SCHEMA}) == ["default of orders.state", "type of orders.total"]


@pytest.mark.parametrize(
    ("wanted", "ecosystem", "inside", "outside"),
    [
        (">=1.2,<2", "pypi", "1.9", "2.0"),
        ("~=1.2", "pypi", "1.9", "2.0"),
        ("^0.2.3", "npm", "0.2.9", "0.3.0"),
        ("~1.2.0 || 3.x", "npm", "3.4.0", "1.3.0"),
        (">=1.0.0 <2.0.0", "npm", "1.5.0", "2.0.0"),
        ("1.2", "cargo", "1.9.0", "2.0.0"),
        ("[1.0,2.0)", "maven", "1.5-SNAPSHOT", "2.0"),
        ("[1.0,2.0),[3.0,4.0)", "maven", "1.5", "2.5"),
        ("<=1.2", "npm", "1.2.5", "1.3.0"),
        (">1.2", "npm", "1.3.0", "1.2.5"),
        (">=1.x", "npm", "2.0.0", "0.9.0"),
        ("1.0 - 1.2", "npm", "1.2.5", "1.3.0"),
        ("=1.2", "cargo", "1.2.5", "1.3.0"),
        ("1.2.0", "nuget", "1.3.0", "1.1.0"),
    ],
)
def test_each_ecosystems_ranges_are_read_by_its_own_rules(wanted, ecosystem, inside, outside):
    assert (admits(wanted, inside, ecosystem), admits(wanted, outside, ecosystem)) == (True, False)
    assert admits("workspace:*", inside, ecosystem) is admits(wanted, "", ecosystem) is None


def test_a_handler_without_classes_takes_its_fields_from_the_specification():
    spec = """
        openapi: 3.1.0
        paths: {/orders: {post: {requestBody: {content: {a/b: {schema: {$ref: '#/components/schemas/Order'}}}}}}}
        components: {schemas: {Order: {required: [note], properties: {note: {type: string}, n: {type: integer}}}}}"""
    web = {"a.py": 'import requests\nclass Order:\n note: int\ndef f(o: Order): requests.post("http://shop/orders")'}
    shop = {"a.js": "app.post('/orders', (req, res) => {})", "api/openapi.yaml": spec, "package.json": "{}"}
    assert differing(web=web, shop=shop) == ["type of Order.note"]
