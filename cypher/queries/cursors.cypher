// name: get_many
MATCH (cursor:SyncCursor) WHERE cursor.key IN $keys RETURN cursor.key, cursor.reached
