"""URLs as the workspace file has them, with parts that come from the environment."""

import os
import re
from urllib.parse import quote

from hushroom._errors import InputError

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
_SECRET = r"[\w.-]*(?:password|passwd|pwd|secret|token|credential|[._]key)[\w.-]*"
_AFTER_USER = re.compile(r"(://[^:/\s]*:).*(?=@)")
_NAMED_IN_URL = re.compile(rf"(?i)((?:^|[?&;\s'\"]){_SECRET}\s*=\s*)('[^']*'|[^&;\s]*)")
_NAMED_IN_YAML = re.compile(rf"(?i)({_SECRET}['\"]?:\s+)(.+)")


def expand(text: str) -> str:
    """Put each `${NAME}` variable's value in its place, escaped if it is a user or a password."""

    def value(found: re.Match[str]) -> str:
        if not (own := os.environ.get(found[1], "").strip("\r\n")):
            raise InputError(
                f"the environment variable {found[1]} is not set, and a URL or an option uses it",
                f"set it where Hushroom runs, as in: export {found[1]}=...",
                code="bad_address",
            )
        is_login = "://" in text[: found.start()] and "@" in text[found.end() :]
        return quote(own, safe="") if is_login else own

    return _VARIABLE.sub(value, text)


def uses_environment(text: str) -> bool:
    return bool(_VARIABLE.search(text))


def without_secrets(url: str) -> str:
    """The same whatever the password is.

    >>> without_secrets("postgresql://ann:p@ss/w@db:5432/shop?password=x&sslmode=require")
    'postgresql://ann:***@db:5432/shop?password=***&sslmode=require'
    """
    return _AFTER_USER.sub(r"\1***", _NAMED_IN_URL.sub(r"\1***", url))


def has_secret(url: str) -> bool:
    """Whether a password is written out, and not taken from the environment.

    >>> has_secret("postgresql://ann:${PASSWORD}@db/shop"), has_secret("sc://db/;token=abc")
    (False, True)
    """
    bare = _VARIABLE.sub("***", url)
    return without_secrets(bare) != bare


def masked(text: str) -> str:
    """Lines of YAML, with every character still in its place.

    >>> masked("url: postgresql://ann:pw@db/shop")
    'url: postgresql://ann:**@db/shop'
    """

    def hide(found: re.Match[str]) -> str:
        return found[1] + "*" * (len(found[0]) - len(found[1]))

    for pattern in (_NAMED_IN_URL, _AFTER_USER, _NAMED_IN_YAML):
        text = pattern.sub(hide, text)
    return text


def host_of(url: str) -> str:
    """
    >>> host_of("sc://spark:15002/;token=a@b")
    'spark:15002'
    """
    return re.split("[/;?]", url.partition("://")[2] or url)[0].rpartition("@")[2]


def is_secret(setting: str) -> bool:
    """
    >>> is_secret("spark.hadoop.fs.s3a.secret.key"), is_secret("spark.driver.memory")
    (True, False)
    """
    return bool(re.fullmatch(_SECRET, setting, re.IGNORECASE))
