"""A name for a piece of public information, under which something can be stored."""

import hashlib


def fingerprint(*parts: object) -> str:
    """Hash frozen plan nodes and plain values. Equal plans get equal names.

    Privacy: pass public facts only. Whether a stored item is found is visible to the
    analyst, so its name must not depend on the data, a file's size or its time.
    """
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
