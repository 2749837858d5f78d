"""The limits on what is read of a checkout. A CLI read loads this module, so it imports nothing."""

MAX_FILE_BYTES = 2 * 1024 * 1024
# Of a working copy's difference from the indexed commit, which the first read after a change waits for.
MAX_CHANGED_FILES = 500
MAX_CHANGED_BYTES = 8 * 1024 * 1024

# At the root of a repo, it names the files that are left out.
IGNORE_FILE = ".lorebaseignore"
