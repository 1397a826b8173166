"""Gets Debian's cloud kernels, without installing them."""

import pathlib
import re
import subprocess
import sys
import tempfile

APT_SUITE = pathlib.Path(__file__).resolve().parents[2] / "scripts/apt-suite"
# Debian 12 has none of these series.
SUITES = {"7": "trixie-backports"}


def newest_package(series, apt_options):
    version = rf"{re.escape(series)}\.[0-9][^ ]*-cloud-amd64"
    pattern = f"^linux-(image-{version}-unsigned|binary-unsigned-{version})$"
    found = subprocess.check_output(["apt-cache", *apt_options, "search", "--names-only", pattern],
                                    text=True)
    names = [line.split()[0] for line in found.splitlines()]
    if not names:
        sys.exit(f"apt knows no Linux {series} cloud kernel: run apt-get update on Debian 12, "
                 f"or put a kernel at BUILD_DIR/vm/vmlinuz-{series}")
    return max(names, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])


def fetch(series, cache):
    kernel = cache / f"vmlinuz-{series}"
    if kernel.exists():
        return kernel
    with tempfile.TemporaryDirectory(dir=cache) as name:
        scratch = pathlib.Path(name)
        apt_options = ["-o", "APT::Sandbox::User=root"]
        if series in SUITES:
            subprocess.run([APT_SUITE, SUITES[series], scratch], check=True)
            apt_options = ["-c", scratch / "apt.conf"]
        subprocess.run(["apt-get", "-qq", *apt_options, "download",
                        newest_package(series, apt_options)], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch / "files"],
                       check=True)
        next(scratch.glob("files/**/vmlinuz*")).rename(kernel)
    return kernel
