"""Read the layers of settings: TOML files and WEBREACH_* variables."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_origin

from webreach.config.paths import PROJECT_FILE, from_environment
from webreach.config.validation import BACKSLASH_HINT, Section, without_none
from webreach.errors import BadSettings

TomlTable = Mapping[str, Any]

MAX_FILE_BYTES = 1024 * 1024
# For a service that is named webreach-gateway, say.
_SET_BY_KUBERNETES = r"_(?:SERVICE_HOST|SERVICE_PORT\w*|PORT|PORT_\d\w*)\Z"
_BOOLEANS = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


def project_files(folder: Path | str | None) -> list[Path]:
    """Outermost first. All of them count, so a nested file cannot shadow the restrictions above it."""
    try:
        folder = Path(folder or ".").absolute()
    except FileNotFoundError:  # the current folder was deleted
        return []
    return [each / PROJECT_FILE for each in reversed((folder, *folder.parents))]


def read_file(path: Path) -> TomlTable | None:
    try:
        if not path.exists():
            if path.is_symlink():
                raise BadSettings(f"{path} is a link to a file that is gone. Mend or remove it.")
            return None
        if not path.is_file():  # Docker mounts a folder for a file that is missing, and a device may never end
            raise BadSettings(f"{path} is not a regular file. Replace or remove it.")
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadSettings(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadSettings(f"{path} is larger than {MAX_FILE_BYTES:,} bytes.")
    import tomllib

    try:
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadSettings(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        hint = f" {BACKSLASH_HINT}." if re.search(rb'=\s*\[?\s*"[^"\n]*\\', data) else ""
        raise BadSettings(f"{path} is not valid TOML: {error}.{hint}") from None


def environment_layers(sections: Mapping[str, type[Section]]) -> Iterator[tuple[str, TomlTable]]:
    """WEBREACH_FETCH_MAX_CHARS sets fetch.max_chars, and WEBREACH_PROVIDERS_LOCAL_BASE_URL providers.local.base_url."""
    for variable in sorted(name for name in os.environ if name.startswith("WEBREACH_")):
        text = from_environment(variable)
        if not text or re.search(_SET_BY_KUBERNETES, variable):
            continue
        whole = variable.removeprefix("WEBREACH_").lower().replace("__", "_")
        name, _, key = whole.partition("_")
        known = {each.name for section in sections.values() for each in fields(section)}
        if name == "providers" and key:
            provider, _, key = key.partition("_")
            yield variable, {name: {provider: {key: text}}}
        elif name in sections and key:
            kind = next((each.type for each in fields(sections[name]) if each.name == key), str)
            yield variable, {name: {key: _parse(text, without_none(kind))}}
        # Other variables may share our prefix. One that ends in a key of ours is passed on, to be refused by name.
        elif whole in known:
            yield variable, {whole: text}
        elif key in known:
            yield variable, {name: {key: text}}


def _parse(text: str, kind: Any) -> object:
    """Text that does not fit is passed on, for the section to refuse by name."""
    try:
        if kind is bool:
            return _BOOLEANS.get(text.lower(), text)
        if kind in (int, float):
            return float(text)
        if get_origin(kind) is Mapping:
            return json.loads(text)
        if get_origin(kind) is tuple:
            is_array = text[0] == "[" and text[1:].lstrip().startswith(('"', "]"))  # "[::1]:80" is not one
            return json.loads(text) if is_array else [entry for entry in text.split(",") if entry.strip()]
    except (ValueError, RecursionError):
        pass
    return text
