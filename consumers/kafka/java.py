"""Java clients' ways to write properties, in the names that both clients here understand."""

import os
import re
from collections.abc import Mapping

from streamnb.errors import SettingsError

JAAS = "sasl.jaas.config"

_VARIABLE = re.compile(r"\$\{env:([A-Za-z_][A-Za-z0-9_]*)\}")
_OPTION = r"""(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;"']+)"""
_LOGIN = re.compile(rf"([\w.]+)\s+required((?:\s+{_OPTION})*)\s*;?", re.IGNORECASE)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
# Java needs these lines before it reads ${env:NAME}.
_PROVIDER = {
    "config.providers": "env",
    "config.providers.env.class": "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
}
_PEM_STORES = {
    "ssl.truststore": ["ssl.ca.location"],
    "ssl.keystore": ["ssl.certificate.location", "ssl.key.location"],
}


def unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)

    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", character, text)


def translate(given: Mapping[str, str]) -> dict[str, str]:
    """In order, so that a later property still overrules an earlier one."""
    found: dict[str, str] = {}
    for name, value in given.items():
        store, _, detail = name.rpartition(".")
        is_pem = store in _PEM_STORES and given.get(f"{store}.type", "").upper() == "PEM"
        if name == JAAS:
            found |= _login(_expand(name, value) if _VARIABLE.fullmatch(value) else value)
        elif is_pem and detail == "location":
            found |= dict.fromkeys(_PEM_STORES[store], _expand(name, value))
        elif name == "ssl.endpoint.identification.algorithm" and not value:
            found[name] = "none"
        elif not (is_pem and detail == "type") and _PROVIDER.get(name) != value:
            found[name] = _expand(name, value)
    return found


def _expand(name: str, value: str) -> str:
    def look_up(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise SettingsError(
                f"the Kafka property {name} needs the variable {variable[1]}; set it"
            )
        return os.environ[variable[1]]

    if re.search(r"\$\{(file|directory|dir):", value):
        raise SettingsError(f"{name} can read only ${{env:NAME}}; put the secret in a variable")
    return _VARIABLE.sub(look_up, value)


def _login(line: str) -> dict[str, str]:
    login = _LOGIN.fullmatch(line.strip())
    options = dict(re.findall(_OPTION, login[2])) if login else {}
    if (
        not login
        or not login[1].endswith((".PlainLoginModule", ".ScramLoginModule"))
        or options.keys() != {"username", "password"}
    ):
        raise SettingsError(
            f"{JAAS} must name PlainLoginModule or ScramLoginModule, with a username and a "
            "password and no more; or set sasl.username and sasl.password instead"
        )
    return {
        f"sasl.{key}": _expand(JAAS, unescape(value[1:-1] if value[0] in "\"'" else value))
        for key, value in options.items()
    }
