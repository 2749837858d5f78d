"""A short, stable hash of any values."""

from hashlib import blake2b


def digest(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=10).hexdigest()
