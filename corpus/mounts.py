"""What kind of file system a path is on."""

import os
from pathlib import Path

import psutil

_NETWORK_KINDS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs", "sshfs"),
    *("lustre", "gpfs", "beegfs", "panfs", "wekafs", "ceph", "ceph-fuse", "glusterfs", "juicefs"),
    *("rclone", "s3fs", "gcsfuse", "blobfuse", "blobfuse2"),
}


def network_file_system(path: Path) -> str | None:
    """Its kind, such as "nfs4", if other machines may share the path, which need not exist."""
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    real = Path(os.path.realpath(path))
    kind: str = next((kinds[place] for place in (real, *real.parents) if place in kinds), "")
    return kind if kind.removeprefix("fuse.") in _NETWORK_KINDS else None
