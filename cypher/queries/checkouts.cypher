// name: candidates
// The repos that have one of the marks, or all of them, each with those of the commits that it has.
MATCH (repo:Repo) WHERE repo.first_revision IS NOT NULL AND $repo IN ['', repo.name]
WITH repo, coalesce(last(repo.retired_in), 0) AS retired, COLLECT {
  MATCH (checkout:Checkout) WHERE checkout.key IN [mark IN $marks | mark + ':' + repo.name]
    AND coalesce(checkout.kind, '') <> 'retired'
  RETURN checkout {.mark, .kind, .origin, .seen}
} AS marks
WHERE ($everywhere OR marks <> []) AND EXISTS {
  MATCH (step:Step) WHERE step.repo = repo.name AND step.revision > retired
}
RETURN repo.name AS repo, coalesce(last(repo.retired_in), repo.first_revision) AS since, marks,
  coalesce(repo.origins, []) AS origins, repo.hub AS hub,
  COLLECT {
    UNWIND $commits AS sha
    MATCH (source:CommitSource {key: repo.name + '@' + sha}) WHERE source.reader <> 'retired'
    RETURN sha
  } AS commits,
  COLLECT {
    UNWIND $commits AS sha
    MATCH (step:Step {repo: repo.name, commit: sha}) WHERE step.revision > retired AND step.head = step.number
    RETURN sha
  } AS heads

// name: governed
// Those of the repos into which a person or an agent wrote.
MATCH (revision:Revision {source: 'governance'}) WHERE revision.reason <> 'extract from sources'
UNWIND revision.scopes AS repo
WITH repo WHERE repo IN $repos
RETURN collect(DISTINCT repo) AS repos

// name: bind
// The serial tells every service that what it knows of checkouts is outdated.
MATCH (repo:Repo {name: $repo})
SET repo.origins = coalesce(repo.origins, []) + [each IN $origins WHERE NOT each IN coalesce(repo.origins, [])],
  repo.hub = coalesce($hub, repo.hub), repo.serial = coalesce(repo.serial, 0) + 1
WITH repo
UNWIND $rows AS row
MERGE (checkout:Checkout {key: row.mark + ':' + $repo})
SET checkout += row, checkout.repo = $repo, checkout.seen = timestamp()

// name: branch
OPTIONAL MATCH (repo:Repo {name: $repo})
RETURN repo.branch AS name, coalesce(repo.branch_rule, 'guessed') AS rule,
  repo.on_branch_at AS on_branch_at, coalesce(repo.at_tip_at, 0) AS at_tip_at

// name: set_branch
MATCH (repo:Repo {name: $repo})
SET repo.branch = $name, repo.branch_rule = $rule, repo.on_branch_at = $on_branch_at, repo.at_tip_at = $at_tip_at

// name: retire
// No reader has the version 'retired', so a checkout that is indexed under this name again sends its commits again.
MATCH (repo:Repo {name: $repo})
SET repo.retired_in = coalesce(repo.retired_in, []) + $revision, repo.serial = repo.serial + 1
REMOVE repo.origins, repo.hub, repo.branch, repo.branch_rule, repo.on_branch_at, repo.at_tip_at, repo.blame_bound
WITH repo
CALL (repo) { MATCH (checkout:Checkout {repo: repo.name}) SET checkout.kind = 'retired' }
CALL (repo) {
  MATCH (source:CommitSource) WHERE source.repo = repo.name AND source.serial IS NOT NULL
  SET source.reader = 'retired', source.serial = repo.serial
}
