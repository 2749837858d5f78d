"""Every failure that Lorebase reports on purpose. A message names the cause and the next step.

LorebaseError
├── BadInput             exit 2, HTTP 400
│   ├── NotFound         HTTP 404
│   │   └── NotIndexed   a commit, tag or date that no Step covers
│   ├── Conflict         HTTP 409
│   │   ├── NameTaken      another repository is indexed under that name
│   │   ├── StaleProposal  what it changes has changed since
│   │   ├── UnknownBase    the tree that an `index` builds on is no longer held
│   │   ├── OtherBase      a working copy must be compared with one of the commits that the message lists
│   │   ├── MissingFiles   the service lacks the contents whose hashes the message lists
│   │   └── Importing      the store is being restored
│   ├── TooLarge         HTTP 413
│   ├── Unauthorized     HTTP 401
│   └── Forbidden        HTTP 403
├── TooMany              exit 3, HTTP 429
└── Unavailable          exit 3, HTTP 503
    └── NewerFormat      the store was written by a later release
"""


class LorebaseError(Exception):
    code = "error"
    exit_code = 3
    http_status = 500


class BadInput(LorebaseError):
    code = "bad_input"
    exit_code = 2
    http_status = 400


class NotFound(BadInput):
    code = "not_found"
    http_status = 404


class NotIndexed(NotFound):
    code = "not_indexed"


class Conflict(BadInput):
    code = "conflict"
    http_status = 409


class NameTaken(Conflict):
    code = "name_taken"


class StaleProposal(Conflict):
    code = "stale_proposal"


class UnknownBase(Conflict):
    code = "unknown_base"


class OtherBase(Conflict):
    code = "other_base"


class MissingFiles(Conflict):
    code = "missing_files"


class Importing(Conflict):
    code = "importing"


class TooLarge(BadInput):
    code = "too_large"
    http_status = 413


class Unauthorized(BadInput):
    code = "unauthorized"
    http_status = 401


class Forbidden(BadInput):
    code = "forbidden"
    http_status = 403


class TooMany(LorebaseError):
    code = "too_many"
    http_status = 429


class Unavailable(LorebaseError):
    code = "unavailable"
    http_status = 503


class NewerFormat(Unavailable):
    code = "newer_format"


def error_for(code: str, message: str) -> LorebaseError:
    """The exception that a service's error reply stands for."""
    pending: list[type[LorebaseError]] = [LorebaseError]
    while pending:
        kind = pending.pop()
        if kind.code == code:
            return kind(message)
        pending.extend(kind.__subclasses__())
    return LorebaseError(message)
