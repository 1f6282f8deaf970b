"""The service's own certificate, as OpenSSL sees it."""

import json
import ssl
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from conftest import MELDC, Project, make_certificate, wait_until

OPTIONS = ["--tls-cert", "live.crt", "--tls-key", "live.key"]


def install(project: Project, files: tuple[Path, Path]) -> None:
    for source, name in zip(files, ["live.crt", "live.key"], strict=True):
        # As an editor on Windows would save it.
        (project.folder / name).write_text(source.read_text(), encoding="utf-8-sig", newline="\r\n")


def configuration(url: str, trusted: Path) -> str | None:
    """The address that the service names as its own, or None if its certificate is another."""
    context = ssl.create_default_context(cafile=trusted)
    try:
        with urllib.request.urlopen(f"{url}/.well-known/authzen-configuration", context=context, timeout=60) as answer:
            return str(json.load(answer)["policy_decision_point"])
    except urllib.error.URLError as error:
        if not isinstance(error.reason, ssl.SSLCertVerificationError):
            raise
        return None


def test_a_renewed_certificate_is_taken_up_and_a_broken_one_is_not(
    project: Project, capfd: pytest.CaptureFixture[str]
) -> None:
    old, new = (make_certificate(project.folder, name) for name in ("old", "new"))
    install(project, old)
    url = project.serve(*OPTIONS).url
    assert url.startswith("https://")
    assert [configuration(url, old[0]), configuration(url, new[0])] == [url, None]
    install(project, (new[0], old[1]))
    wait_until(lambda: "the old certificate stays in use" in capfd.readouterr().err)
    assert configuration(url, old[0])
    install(project, new)
    wait_until(lambda: configuration(url, new[0]))


def test_files_that_cannot_be_used_are_named(project: Project) -> None:
    (certificate, key), (_, other_key) = (make_certificate(project.folder, name) for name in ("one", "other"))
    for files, cause in [
        ((key, key), "`live.crt` cannot be used for TLS: it holds no certificate"),
        ((certificate, certificate), "`live.key` cannot be used for TLS: it holds no unencrypted private key"),
        ((certificate, other_key), "it is not the certificate's key"),
    ]:
        install(project, files)
        command = [MELDC, "serve", "--listen", "0", *OPTIONS]
        ended = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=False, timeout=60)
        assert ended.returncode == 2
        assert cause in ended.stderr
