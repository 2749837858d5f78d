// LABEL is FactPack on a timeline of code, and Version on one of knowledge.
// `$at` maps each timeline that a read may see to its position. A timeline outside it compares as null: unseen.

// name: opened
// Begun after $after and by $until, and still alive at $alive_at.
MATCH (node:_LABEL_) USING INDEX node:_LABEL_(timeline, frm)
WHERE node.timeline = $timeline AND node.frm > $after AND node.frm <= $until AND node.to > $alive_at
RETURN node {.*, terms: CASE WHEN $terms THEN node.terms END, links: CASE WHEN $links THEN node.links END,
             ports: null, surface: null} AS node

// name: closed
// Alive at $after, and no longer at $until.
MATCH (node:_LABEL_) USING INDEX node:_LABEL_(timeline, to)
WHERE node.timeline = $timeline AND node.to > $after AND node.to <= $until AND node.frm <= $after
RETURN node {.*, terms: CASE WHEN $terms THEN node.terms END, links: CASE WHEN $links THEN node.links END,
             ports: null, surface: null} AS node

// name: at
RETURN COLLECT {
  UNWIND $packs AS asked
  MATCH (pack:FactPack) USING INDEX pack:FactPack(bucket, to)
  WHERE pack.bucket = asked[0] AND pack.to > asked[1] AND pack.frm <= asked[1]
  RETURN pack {.owner, .contents}
} AS packs, COLLECT {
  UNWIND $records AS id
  MATCH (version:Version {id: id}) WHERE version.frm <= $at[version.timeline] < version.to
  RETURN version {.*, terms: null}
} AS records

// name: of_files
UNWIND $files AS file
MATCH (pack:FactPack) USING INDEX pack:FactPack(bucket, to)
WHERE pack.bucket = file[0] AND pack.to > $position AND pack.frm <= $position AND pack.owner = file[1]
RETURN collect(pack {.owner, .contents, .links, .ports, .ports_of, .surface, .surface_of}) AS packs

// name: packs_of
MATCH (pack:FactPack) USING INDEX pack:FactPack(bucket, to)
WHERE pack.bucket = $bucket AND pack.to > 0 AND pack.frm <= $at[pack.timeline]
RETURN pack {.owner, .timeline, .to, .contents} AS pack ORDER BY pack.frm

// name: of_record
MATCH (version:Version {id: $id}) WHERE version.frm <= $at[version.timeline]
RETURN version {.*, terms: null} AS version ORDER BY version.frm

// name: ports
MATCH (pack:FactPack {ports_of: $repo}) WHERE pack.frm <= $position < pack.to
RETURN collect([pack.path, pack.ports]) AS rows

// name: surfaces
MATCH (pack:FactPack {surface_of: $repo}) WHERE pack.frm <= $position < pack.to
RETURN collect([pack.path, pack.surface]) AS rows

// name: file_links
// Of the files' packs that hold at $until and not at $after, and of those that hold at $after and not at $until.
RETURN COLLECT {
  MATCH (pack:FactPack) USING INDEX pack:FactPack(timeline, frm)
  WHERE pack.timeline = $timeline AND pack.frm > $after AND pack.frm <= $until AND pack.to > $until
    AND pack.path IS NOT NULL
  RETURN pack {.links}
} AS opened, COLLECT {
  MATCH (pack:FactPack) USING INDEX pack:FactPack(timeline, to)
  WHERE pack.timeline = $timeline AND pack.to > $after AND pack.to <= $until AND pack.frm <= $after
    AND pack.path IS NOT NULL
  RETURN pack {.links}
} AS closed
