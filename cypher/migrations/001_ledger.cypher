// Every statement in this folder can run twice: a migration that was cut off starts again from its top.
// Constraints and indexes come from the declarations in graph/store/models.py and entities.py.
MERGE (ledger:Ledger {key: 'ledger'}) ON CREATE SET ledger.revision = 0, ledger.format = 0;
