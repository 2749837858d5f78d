"""One state enum, and a function that moves it, in each language."""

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
