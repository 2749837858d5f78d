// name: timelines
MATCH (timeline:Timeline) WHERE timeline.first <= $revision
WITH timeline ORDER BY timeline.name
RETURN collect([timeline.name, timeline.scopes, timeline.last, timeline.summarised]) AS rows

// name: touch_timelines
UNWIND $rows AS row
MERGE (timeline:Timeline {name: row.name})
ON CREATE SET timeline.scopes = row.scopes, timeline.first = $revision, timeline.summarised = 0
SET timeline.last = $revision,
    timeline.summarised = CASE WHEN row.summarised THEN $revision ELSE timeline.summarised END

// name: opened_between
UNWIND $timelines AS timeline
MATCH (version:Version) USING INDEX version:Version(timeline, frm)
WHERE version.timeline = timeline AND version.frm > $after AND version.frm <= $until
RETURN collect(DISTINCT version.id) AS ids

// name: bodies_at
UNWIND $ids AS id
MATCH (version:Version {id: id}) WHERE version.frm <= $revision < version.to
RETURN version.body AS body

// name: covered_commits
MATCH (run:TestRun) WHERE run.key STARTS WITH $start AND run.revision <= $revision
RETURN run.key AS key, max(run.revision) AS revision

// name: coverage
MATCH (run:TestRun {key: $key, revision: $revision}) RETURN run.outcomes AS outcomes

// name: test_runs
MATCH (run:TestRun {key: $key}) RETURN run.outcomes AS outcomes ORDER BY run.revision

// name: remember_anchor
MERGE (conversation:Conversation {key: $key})
SET conversation.anchors = ([$anchor] + [each IN coalesce(conversation.anchors, []) WHERE each <> $anchor])[..$most]
