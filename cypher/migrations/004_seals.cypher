// What was written up to here has no seals.
MATCH (ledger:Ledger {key: 'ledger'}) SET ledger.sealed_after = coalesce(ledger.sealed_after, ledger.revision);
