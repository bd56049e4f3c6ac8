"""What the kit is told about a project's nodes."""

from typing import Any

from report import RELATION_TYPES, model_name


def describe(manifest: Any) -> dict[str, Any]:
    nodes = [node for node in manifest.nodes.values() if node.resource_type in RELATION_TYPES]
    return {
        "project": manifest.metadata.project_name,
        "models": [_model(node) for node in nodes],
        "sources": {key: [it.schema, it.identifier] for key, it in manifest.sources.items()},
        "exposures": [
            _documented(exposure) | {"name": exposure.name, "label": exposure.label}
            for exposure in manifest.exposures.values()
        ],
    }


def _model(node: Any) -> dict[str, Any]:
    # As in `package://models/schema.yml`.
    properties = node.patch_path and node.patch_path.partition("://")[2]
    return _documented(node) | {
        "name": model_name(node),
        "selector": node.search_name,
        "schema": node.schema,
        "table": None if node.is_ephemeral else node.alias,
        "sql_file": node.original_file_path,
        "file": properties or node.original_file_path,
        "sql": getattr(node, "compiled_code", None),
        "query_settings": node.config.get("query_settings") or {},
        "columns": {
            name: {"description": column.description, "meta": _meta(column)}
            for name, column in node.columns.items()
        },
    }


def _documented(node: Any) -> dict[str, Any]:
    return {
        "id": node.unique_id,
        "file": node.original_file_path,
        "description": node.description,
        "meta": _meta(node),
    }


def _meta(node: Any) -> dict[str, Any]:
    """dbt takes `meta` both under `config` and beside it."""
    return {**(node.meta or {}), **(getattr(node.config, "meta", None) or {})}
