"""The few settings of config.xml that the front needs. The engine reads the rest itself."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass(frozen=True)
class ServerConfig:
    file: Path
    listen_host: str
    http_port: int
    data_dir: Path
    tmp_dir: Path
    user_files_dir: Path
    log_level: str
    timezone: str | None
    password_sha256: dict[str, str]

    @staticmethod
    def read(file: Path) -> "ServerConfig":
        documents = _with_overrides(file)

        def setting(name: str, default: str) -> str:
            values = [document.findtext(name) for document in documents]
            return next((value.strip() for value in reversed(values) if value), default)

        data_dir = Path(setting("path", "/var/lib/clickhouse")).resolve()
        users_file = file.with_name("users.xml")
        users = documents + (_with_overrides(users_file) if users_file.exists() else [])
        return ServerConfig(
            file=file,
            listen_host=setting("listen_host", "127.0.0.1"),
            http_port=int(setting("http_port", "8123")),
            data_dir=data_dir,
            tmp_dir=Path(setting("tmp_path", str(data_dir / "tmp"))).resolve(),
            user_files_dir=Path(setting("user_files_path", str(data_dir / "user_files"))).resolve(),
            log_level=setting("logger/level", "information"),
            timezone=setting("timezone", "") or None,
            password_sha256=_passwords(users),
        )


def sha256_hex(password: str) -> str:
    return hashlib.sha256(password.encode()).hexdigest()


def _with_overrides(file: Path) -> list[ElementTree.Element]:
    files = [file, *sorted(file.with_suffix(".d").glob("*.xml"))]
    documents = []
    for path in files:
        try:
            documents.append(ElementTree.parse(path).getroot())
        except (OSError, ElementTree.ParseError) as error:
            raise SystemExit(f"{path}: {error}") from error
    return documents


def _passwords(documents: list[ElementTree.Element]) -> dict[str, str]:
    passwords: dict[str, str] = {}
    for document in documents:
        for user in document.iterfind("users/*"):
            if "remove" in user.attrib:
                passwords.pop(user.tag, None)
            elif (digest := user.findtext("password_sha256_hex")) is not None:
                passwords[user.tag] = digest.strip().lower()
            elif (password := user.findtext("password")) is not None:
                passwords[user.tag] = sha256_hex(password)
    return passwords
