// name: heads
// Of every repo, or of one, with the number of its newest Step.
MATCH (repo:Repo) WHERE repo.first_revision <= $revision AND ($repo IS NULL OR repo.name = $repo)
WITH repo.name AS repo, coalesce(repo.retired_in, []) AS retired_in
CALL (repo) {
  MATCH (newest:Step) WHERE newest.repo = repo AND newest.revision <= $revision
  RETURN newest ORDER BY newest.repo DESC, newest.revision DESC LIMIT 1
}
MATCH (step:Step {key: repo + '#' + toString(newest.head)}) WHERE $with_retired OR NOT step.revision IN retired_in
WITH step, newest ORDER BY step.repo
RETURN collect([properties(step), newest.number]) AS rows

// name: of_commit
// The newest Step of each commit that begins with the prefix. Those before a retirement were another repo's.
MATCH (repo:Repo) WHERE repo.name IN $repos
WITH repo.name AS repo, coalesce(last([each IN repo.retired_in WHERE each <= $revision]), 0) AS retired
MATCH (step:Step) WHERE step.repo = repo AND step.commit STARTS WITH $prefix AND retired < step.revision <= $revision
WITH step ORDER BY step.number DESC
WITH step.repo AS repo, step.commit AS commit, collect(step)[0] AS step
RETURN step ORDER BY repo, commit

// name: nearest
MATCH (repo:Repo {name: $repo})
WITH coalesce(last([each IN repo.retired_in WHERE each <= $revision]), 0) AS retired
UNWIND range(0, size($commits) - 1) AS place
MATCH (step:Step {repo: $repo, commit: $commits[place]}) WHERE retired < step.revision <= $revision
RETURN step ORDER BY place, step.number DESC LIMIT 1

// name: former_heads
MATCH (repo:Repo {name: $repo})
MATCH (step:Step) WHERE step.repo = $repo AND step.revision > coalesce(last(repo.retired_in), 0)
  AND step.head = step.number
RETURN collect(DISTINCT step.commit) AS commits

// name: heads_before
MATCH (step:Step) WHERE step.repo = $repo AND step.revision IS NOT NULL AND step.head = step.number < $number
RETURN collect([step.number, step.commit]) AS rows

// name: head_by_time
MATCH (repo:Repo {name: $repo})
WITH coalesce(last([each IN repo.retired_in WHERE each <= $revision]), 0) AS retired
MATCH (step:Step)
WHERE step.repo = $repo AND retired < step.revision <= $revision AND step.head = step.number
  AND step.commit_time <= $time
RETURN step.commit AS commit, EXISTS {
  (pack:FactPack {bucket: $repo + '@' + left(step.commit, 12)}) WHERE pack.to > $head AND pack.frm <= $head
} AS is_ancestor
ORDER BY is_ancestor DESC, step.commit_time DESC, step.number DESC LIMIT 1

// name: commits
MATCH (step:Step) WHERE step.repo = $repo AND step.revision IS NOT NULL
RETURN collect([step.commit, step.number]) AS rows

// name: tags
MATCH (tag:Tag {repo: $repo}) WHERE tag.revision <= $revision AND ($name IS NULL OR tag.name = $name)
RETURN tag.name AS name, tag.commit AS commit ORDER BY tag.revision

// name: begin
MERGE (repo:Repo {name: $step.repo})
CREATE (repo)-[:HAS_STEP]->(step:Step) SET step = $step

// name: publish
MATCH (repo:Repo {name: $repo}), (step:Step {key: $key}), (revision:Revision {number: $revision})
SET step.revision = $revision, repo.first_revision = coalesce(repo.first_revision, $revision)
CREATE (step)-[:PUBLISHED_IN]->(revision)

// name: undo_edges
// No index finds edges by position, which only this rare repair would use.
UNWIND $prefixes AS prefix
MATCH (source:Entity|Past) WHERE source.id STARTS WITH prefix
MATCH (source)-[edge]->() WHERE edge.timeline = $timeline AND (edge.frm = $position OR edge.to = $position)
WITH edge LIMIT $limit
CALL (edge) {
  WHEN edge.frm = $position THEN DELETE edge
  ELSE SET edge.to = $open
}
RETURN count(*) AS count

// name: undo_opened_packs
MATCH (pack:FactPack {timeline: $timeline, frm: $position}) WITH pack LIMIT $limit
DELETE pack
RETURN count(*) AS count

// name: undo_closed_packs
MATCH (pack:FactPack {timeline: $timeline, to: $position}) WITH pack LIMIT $limit
SET pack.to = $open
RETURN count(*) AS count

// name: undo_nodes
// Before a repo's first Step, none of its nodes is in the present.
UNWIND $prefixes AS prefix
MATCH (node:Entity|Past) WHERE node.id STARTS WITH prefix
WITH node WHERE (node:Past OR $position = 1) AND NOT EXISTS { (node)--() }
WITH node LIMIT $limit
DELETE node
RETURN count(*) AS count

// name: undo_step
MATCH (step:Step {key: $key}) WHERE step.revision IS NULL
OPTIONAL MATCH (tally:Tally {key: $tally})
DETACH DELETE step, tally
