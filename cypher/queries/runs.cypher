// Task runs are a log beside the ledger: none of these makes a revision.

// name: open
MERGE (run:TaskRun {id: $id})
ON CREATE SET run.repo = $repo, run.subject = $subject, run.opened = $opened, run.closed = false, run.entries = 0,
              run.body = $body
RETURN run.body AS body

// name: open_on
MATCH (run:TaskRun {subject: $subject}) WHERE NOT run.closed
RETURN run.body AS body ORDER BY run.opened DESC LIMIT 1

// name: of_repos
MATCH (run:TaskRun) WHERE run.repo IN $repos RETURN run.body AS body ORDER BY run.opened DESC, run.id

// name: append
MATCH (run:TaskRun {id: $id})
SET run.entries = run.entries + 1
CREATE (:RunEntry {key: $id + '/' + toString(run.entries), run: $id, number: run.entries, body: $body})

// name: close
// Writing first takes the lock, so only one of two closings finds the run open.
MATCH (run:TaskRun {id: $id})
SET run.entries = run.entries + 0
WITH run WHERE NOT run.closed
SET run.closed = true, run.body = $body
RETURN run.id AS id

// name: entries
MATCH (entry:RunEntry) WHERE entry.run IN $ids RETURN entry.run AS run, entry.body AS body ORDER BY entry.number
