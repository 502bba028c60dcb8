"""OCI images made byte by byte, and a real registry to serve them."""

import contextlib
import gzip
import hashlib
import http.client
import io
import json
import platform
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness import free_port, need_program, wait_until

OCI = "application/vnd.oci.image"
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
APPLETS = "cat dd echo env id ls mkdir readlink rm sh sleep stat test touch true"

COMPRESSORS = {
    "": lambda data: data,
    "+gzip": lambda data: gzip.compress(data, compresslevel=1, mtime=0),
    "+zstd": lambda data: subprocess.check_output([need_program("zstd"), "-c"], input=data),
}


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def entry(name, content=b"", **attributes):
    """One member of a layer; `attributes` are TarInfo's."""
    info = tarfile.TarInfo(name)
    content = content.encode() if isinstance(content, str) else content
    for key, value in {"size": len(content), **attributes}.items():
        setattr(info, key, value)
    return info, content


def directory(name, **attributes):
    return entry(name, **{"type": tarfile.DIRTYPE, "mode": 0o755, **attributes})


def symlink(name, target):
    return entry(name, type=tarfile.SYMTYPE, linkname=str(target))


def hard_link(name, target):
    return entry(name, type=tarfile.LNKTYPE, linkname=str(target))


def layer(*entries):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for info, content in entries:
            archive.addfile(info, io.BytesIO(content))
    return output.getvalue()


def busybox(*entries):
    """A layer with a static busybox and nothing else, not even /etc."""
    program = Path(need_program("busybox")).read_bytes()
    return layer(directory("bin"), entry("bin/busybox", program, mode=0o755),
                 *(symlink(f"bin/{name}", "busybox") for name in APPLETS.split()), *entries)


def cosign(brig, *args):
    return brig.host(need_program("cosign"), *args, env={"COSIGN_PASSWORD": ""})


def sign(brig, key, reference):
    """cosign 3 would ask Sigstore's services, and write a newer format; 2 lacks those flags."""
    manual = cosign(brig, "sign", "--help").stdout
    flags = [f"{flag}=false" for flag in ("--use-signing-config", "--new-bundle-format")
             if flag in manual]
    cosign(brig, "sign", f"--key={key}", "--tlog-upload=false", "--allow-http-registry", *flags,
           reference)


class Document:
    """A manifest or an index, with all the blobs that it names."""

    def __init__(self):
        self.blobs = {}
        self.children = []

    def add(self, media_type, data, **more):
        self.blobs[digest_of(data)] = data
        return {"mediaType": media_type, "digest": digest_of(data), "size": len(data), **more}

    def finish(self, kind, **members):
        self.media_type = f"{OCI}.{kind}.v1+json"
        self.text = json.dumps(
            {"schemaVersion": 2, "mediaType": self.media_type, **members}).encode()
        self.digest = digest_of(self.text)
        self.descriptor = {
            "mediaType": self.media_type, "digest": self.digest, "size": len(self.text)}


class Image(Document):
    """`config` holds User and Env. `diff_ids` is for an image that lies about its layers."""

    def __init__(self, *layers, compression="+gzip", architecture=ARCHITECTURE, diff_ids=None,
                 **config):
        super().__init__()
        self.platform = {"os": "linux", "architecture": architecture}
        rootfs = {"type": "layers", "diff_ids": diff_ids or [digest_of(data) for data in layers]}
        config = json.dumps({**self.platform, "config": config, "rootfs": rootfs}).encode()
        self.layers = [self.add(f"{OCI}.layer.v1.tar{compression}", COMPRESSORS[compression](data))
                       for data in layers]
        self.finish("manifest", config=self.add(f"{OCI}.config.v1+json", config),
                    layers=self.layers)

    def write_layout(self, brig, path, tag):
        for digest, data in {**self.blobs, self.digest: self.text}.items():
            brig.write(f"{path}/blobs/{digest.replace(':', '/')}", data)
        listed = {**self.descriptor, "annotations": {"org.opencontainers.image.ref.name": tag}}
        brig.write(f"{path}/oci-layout", '{"imageLayoutVersion":"1.0.0"}')
        brig.write(f"{path}/index.json", json.dumps({"schemaVersion": 2, "manifests": [listed]}))


class Index(Document):
    def __init__(self, *images):
        super().__init__()
        self.children = images
        self.finish("index", manifests=[
            {**image.descriptor, "platform": image.platform} for image in images])


class Registry(contextlib.AbstractContextManager):
    """docker-registry, on the loopback of `network` or of the host."""

    def __init__(self, network=None):
        self.network = network
        self.port = free_port()
        self.host = f"127.0.0.1:{self.port}"
        self._directory = tempfile.TemporaryDirectory()
        self._configuration = Path(self._directory.name, "config.yml")
        self._configuration.write_text(json.dumps({
            "version": 0.1, "http": {"addr": self.host}, "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": self._directory.name}}}))
        self._log = Path(self._directory.name, "log")
        self.start()

    def __exit__(self, *_):
        self.stop()
        self._directory.cleanup()

    def start(self):
        prefix = self.network.prefix if self.network else []
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [*prefix, need_program("docker-registry"), "serve", self._configuration],
                env={}, stdout=log, stderr=log)
        wait_until(self._answers, "the registry")

    def stop(self):
        self._process.kill()
        self._process.wait()

    @contextlib.contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def downloads_of(self, blob):
        return sum('"GET ' in line and blob["digest"] in line
                   for line in self._log.read_text().splitlines())

    def push(self, name, document):
        """`name` is REPOSITORY:TAG. Gives the whole reference."""
        repository, _, tag = name.partition(":")
        for child in document.children:
            self.push(f"{repository}:{child.digest}", child)
        for digest, data in document.blobs.items():
            place = self._send("POST", f"/v2/{repository}/blobs/uploads/").headers["Location"]
            self._send("PUT", f"{place}&digest={digest}", data, "application/octet-stream")
        self._send("PUT", f"/v2/{repository}/manifests/{tag}", document.text, document.media_type)
        return f"{self.host}/{name}"

    def request(self, method, path, body=None, headers=()):
        with self.network.entered() if self.network else contextlib.nullcontext(), \
                contextlib.closing(http.client.HTTPConnection(self.host)) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            response.text = response.read()
            return response

    def _send(self, method, path, body=None, media_type="text/plain"):
        response = self.request(method, path, body, {"Content-Type": media_type})
        assert response.status < 300, response.text
        return response

    def _answers(self):
        with contextlib.suppress(ConnectionError):
            return self.request("GET", "/v2/")
