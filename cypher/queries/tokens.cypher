// name: all
MATCH (token:Token) RETURN token ORDER BY token.name, token.issued

// name: any
RETURN EXISTS { (:Token) } AS found

// name: revoke
MATCH (token:Token {hash: $hash}) WHERE token.revoked IS NULL SET token.revoked = $revision RETURN true
