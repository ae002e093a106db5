"""PostgreSQL's data folder, which it calls a cluster."""

import os
import shutil
import sys
from pathlib import Path

from libraryd.cli.private.errors import PrivateServerError
from libraryd.cli.private.home import Home
from libraryd.cli.private.launcher import FOLDER, Command, Launcher

USER = "libraryd"
DATABASE = "libraryd"

_INITDB_ARGUMENTS = (
    "--pgdata",
    FOLDER,
    f"--username={USER}",
    "--auth-local=trust",  # only the folder's owner can reach the socket
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",  # an order that no system upgrade can change under the indexes
    f"--lc-ctype={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",  # lower('É') is 'é'
    "--data-checksums",
)


def postgres_home(data_dir: Path) -> Home:
    return Home(data_dir.resolve() / "postgres")


def has_private_library(data_dir: Path) -> bool:
    """Whether a database was ever made in `data_dir`. Creates nothing."""
    return postgres_home(data_dir).data.exists()


def cluster_version(cluster: Path) -> int | None:
    """The major version that wrote the cluster, or None if there is no cluster yet."""
    try:
        return int((cluster / "PG_VERSION").read_text()) if cluster.exists() else None
    except (OSError, ValueError) as error:
        raise PrivateServerError(
            f"cannot tell which PostgreSQL wrote {cluster}, so it is left alone: {error}"
        ) from error


def create_cluster(cluster: Path, postgres: Path, launcher: Launcher) -> None:
    """Build the cluster under another name, so that an interrupted build is never used."""
    draft = cluster.with_suffix(".draft")
    if draft.exists():
        shutil.rmtree(draft)
    launcher.run(Command(postgres.resolve().with_name("initdb"), draft, _INITDB_ARGUMENTS))
    launcher.run(
        Command(postgres, draft, ["--single", "-D", FOLDER, "--exit_on_error=on", "postgres"]),
        stdin=f"CREATE DATABASE {DATABASE}\n".encode(),
    )
    draft.rename(cluster)
    _flush(cluster.parent)  # or a power cut could turn a library back into a draft


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
