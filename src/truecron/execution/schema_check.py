"""A program that prints why a JSON file does not fit a schema, or nothing if it does.

It has a process of its own because a schema's `pattern` can run for ever, holding the interpreter.
"""

import json
import sys
from pathlib import Path

JSON_LIMIT = 100_000_000
_FAULT_LIMIT = 100_000


def schema_fault(document: Path, schema: Path) -> str:
    import jsonschema
    import referencing.exceptions

    for what, path in (("it", document), ("its schema", schema)):
        if path.stat().st_size > JSON_LIMIT:
            return f"{what} is larger than {JSON_LIMIT:,} bytes, too large to validate"
    try:
        rules = json.loads(schema.read_bytes())
    except (ValueError, RecursionError) as error:
        return f"its schema is not valid JSON: {error}"
    try:
        content = json.loads(document.read_bytes(), parse_constant=_refuse)
        # An empty registry: a `$ref` fetches nothing.
        jsonschema.validate(content, rules, registry=referencing.Registry())
    except jsonschema.ValidationError as error:
        return f"{error.json_path} does not fit the schema: {error.message}"
    except (jsonschema.SchemaError, referencing.exceptions.Unresolvable) as error:
        return f"its schema is not usable: {str(error).splitlines()[0]}"
    except (ValueError, RecursionError) as error:
        return f"it is not valid JSON: {error}"
    return ""


def _refuse(constant: str) -> None:
    """Python reads NaN and Infinity. Other programs do not, and NaN is within every bound."""
    raise ValueError(f"it holds {constant}")


if __name__ == "__main__":
    try:
        fault = schema_fault(*map(Path, sys.argv[1:]))
    except OSError as error:
        fault = f"{error.filename} cannot be read: {error.strerror}"
    sys.stdout.buffer.write(fault[:_FAULT_LIMIT].encode(errors="replace"))
