"""Identifying files, code and models by their content."""

import json
from collections.abc import Iterable
from contextlib import suppress
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from cotloop.files import MEGABYTE, user_path
from cotloop.user_code import list_source_files

MAX_FULLY_HASHED_WEIGHTS = 32 * MEGABYTE
BLOCK_SIZE, BLOCK_COUNT = 4096, 256
MAX_HEADER_SIZE = 16 * MEGABYTE
ADAPTER_CONFIG = "adapter_config.json"
_MODEL_FILES = ("config.json", "actions.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def fingerprint_text(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def fingerprint_file(path: Path) -> str | None:
    """Return None if there is no such file. A large file of weights is sampled: evenly, and within every tensor."""
    if not path.is_file():
        return None
    size = path.stat().st_size
    with path.open("rb") as stream:
        if size <= MAX_FULLY_HASHED_WEIGHTS or path.suffix not in (".safetensors", ".bin"):
            return file_digest(stream, "sha256").hexdigest()
        digest = sha256(str(size).encode())
        for offset in sorted({*range(0, size, size // BLOCK_COUNT), *_list_tensor_offsets(stream)}):
            stream.seek(offset)
            digest.update(stream.read(BLOCK_SIZE))
    return digest.hexdigest()


def fingerprint_code(spec: str) -> str | None:
    """Line endings are ignored, since a checkout on another system changes them."""
    sources = [path.read_bytes().replace(b"\r\n", b"\n") for path in list_source_files(spec)]
    return _combine_fingerprints(sha256(source).hexdigest() for source in sources) if sources else None


def fingerprint_model(model_id: str) -> str | None:
    """Cover the weights, configuration and tokenizer; for an adapter, not its base. None if it is not on this disk."""
    if (directory := find_model_directory(model_id)) is None:
        return None
    weights = [path for path in sorted(directory.glob("*.safetensors")) if path.stem != "checkpoint"]
    paths = [*(weights or sorted(directory.glob("*model*.bin"))), *(directory / name for name in _MODEL_FILES)]
    adapter_config = _read_adapter_config(directory) | {"base_model_name_or_path": None}
    return _combine_fingerprints([*map(fingerprint_file, paths), json.dumps(adapter_config, sort_keys=True)])


def find_base_model_id(model_id: str) -> str | None:
    """Return the model that an adapter on this disk names."""
    directory = find_model_directory(model_id)
    base_id = _read_adapter_config(directory).get("base_model_name_or_path") if directory else None
    return str(base_id) if base_id else None


def find_model_directory(model_id: str) -> Path | None:
    """Return the model's own directory, or its snapshot in the hub's cache. Nothing is downloaded."""
    if user_path(model_id).is_dir():
        return user_path(model_id)
    if find_spec("huggingface_hub"):
        from huggingface_hub import try_to_load_from_cache

        for name in (ADAPTER_CONFIG, "config.json"):
            with suppress(ValueError):
                if isinstance(path := try_to_load_from_cache(model_id, name), str):
                    return Path(path).parent
    return None


def _read_adapter_config(directory: Path) -> dict[str, object]:
    """A damaged file is left for the loader to report."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((directory / ADAPTER_CONFIG).read_bytes()))
    return {}


def _list_tensor_offsets(stream: BinaryIO) -> list[int]:
    """Return where each tensor's first and last blocks lie, if the file is in the safetensors format."""
    header_size = int.from_bytes(stream.read(8), "little")
    with suppress(ValueError, TypeError, AttributeError):
        header = json.loads(stream.read(header_size if header_size <= MAX_HEADER_SIZE else 0))
        spans = [entry["data_offsets"] for entry in header.values() if "data_offsets" in entry]
        return [8 + header_size + offset for start, end in spans for offset in (start, max(start, end - BLOCK_SIZE))]
    return []


def _combine_fingerprints(fingerprints: Iterable[str | None]) -> str:
    return fingerprint_text(json.dumps(list(fingerprints)))
