"""What a layer's entries become, and what a hostile one cannot do."""

import tarfile
import unicodedata

import pytest

import image_store
from harness import Brig
from image_store import FOREIGN_GROUP, mark_of, stored
from images import Image, busybox, digest_of, directory, entry, hard_link, layer, symlink

network, registry = image_store.network, image_store.registry


class TestLayers:
    DECOMPOSED = unicodedata.normalize("NFD", "caf\u00e9")

    @pytest.fixture(scope="class", params=["ordinary container", "root container", "ordinary vm"])
    def box(self, request, installation, network, registry):
        lower = layer(
            entry("data/deleted"), entry("data/kept", "lower"), entry("data/replaced", "lower"),
            entry("data/tree/file"), entry("emptied/old"), entry("remade/old"),
            entry("refilled/old"), entry("lent/gone", "moved"),
            entry("lent/tool", "lent", uid=55, gid=77, mode=0o4755, mtime=1000000000),
            entry("etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1234:1234::/app:/bin/sh\n"))
        upper = layer(
            entry("data/.wh.deleted"), entry("data/.wh.tree"), entry("data/replaced", "upper"),
            entry("emptied/new"), entry("emptied/.wh..wh..opq"),
            entry(".wh.remade"), directory("remade"), entry("remade/new"),
            entry(".wh.refilled"), entry("refilled/deep/new"),
            hard_link("borrowed/one", "lent/tool"), hard_link("borrowed/two", "borrowed/one"),
            entry("lent/.wh.gone"), hard_link("lent/moved", "lent/gone"),
            entry("files/one", "linked", uid=55, gid=77, mode=0o4754, mtime=1000000000),
            hard_link("files/two", "./files/one"), entry("files/far", uid=3000000),
            directory("app", uid=1234, gid=1234, mode=0o700), entry("files/other", uid=1000),
            directory("team", gid=FOREIGN_GROUP, mode=0o2775), entry("team/file"),
            directory("team/dir"), entry("/files/absolute", "inside"),
            entry(f"unicode/{self.DECOMPOSED}"),
            entry("files/disk", type=tarfile.BLKTYPE, devmajor=8),
            directory("redirected", pax_headers={"SCHILY.xattr.user.overlay.opaque": "y"}),
            entry("opt/tools/greet", "#!/bin/sh\necho hello", mode=0o755))
        base = busybox(entry("redirected/shown"))
        image = Image(base, layer(), lower, layer(), upper, compression="+zstd", User="app",
                      Env=["PATH=/opt/tools:/bin", "FROM_IMAGE=a b=c"])
        user, isolation = request.param.split()
        with Brig(installation, user, isolation, network=network, own_store=True) as brig:
            yield brig.sandbox("debian", "--image", registry.push("layers:1", image))

    def test_whiteouts_hide_what_is_below(self, box):
        assert box.sh("ls -A /data; cat /data/replaced").split() == ["kept", "replaced", "upper"]
        assert box.sh("ls -A /emptied; ls -A /remade").split() == ["new", "new"]

    def test_links_owners_modes_and_times_are_kept(self, box):
        one, two = box.sh("stat -c '%i %h %u %g %a %Y' /files/one /files/two").splitlines()
        assert one == two and one.split()[1:] == ["2", "55", "77", "4754", "1000000000"]
        assert box.sh("stat -c %u /files/far /files/other").split() == ["65534", "1000"]

    def test_a_deleted_directory_is_refilled_without_an_entry_of_its_own(self, box):
        assert box.sh("ls -A /refilled /refilled/deep").split() == [
            "/refilled:", "deep", "/refilled/deep:", "new"]

    def test_a_hard_link_may_be_to_a_file_of_a_lower_layer(self, box):
        one, two = box.sh("cd /borrowed; stat -c '%i %h %u %g %a %Y' one two").splitlines()
        assert one == two and one.split()[1:] == ["2", "55", "77", "4755", "1000000000"]
        assert box.sh("cat /borrowed/one /lent/moved; test ! -e /lent/gone") == "lentmoved"

    def test_a_setgid_directory_does_not_lend_its_group(self, box):
        assert box.sh("cd /team; stat -c %g . file dir").split() == [str(FOREIGN_GROUP), "0", "0"]

    def test_names_are_kept_byte_for_byte(self, box):
        assert box.sh("echo /unicode/*") == f"/unicode/{self.DECOMPOSED}"

    def test_an_absolute_path_lands_in_the_image(self, box):
        assert box.sh("cat /files/absolute") == "inside"

    def test_a_layer_brings_no_devices_and_no_overlay_attributes(self, box):
        box.sh("test ! -e /files/disk && test -e /redirected/shown")

    def test_the_images_user_applies_and_writes_as_the_invoking_user(self, box):
        assert box.sh("touch made /app/own; id -u; id -un").split() == ["1234", "app"]
        assert (box.workspace / "made").stat().st_uid == box.brig.user.uid

    def test_the_images_environment_and_path_apply(self, box):
        assert box.exec("greet").stdout == "hello\n"
        assert box.sh('echo "$FROM_IMAGE"') == "a b=c"


class TestHostileLayers:
    @pytest.fixture(scope="class", params=["ordinary", "root"])
    def victim(self, request, installation, network):
        with Brig(installation, request.param, network=network, own_store=True) as brig:
            brig.write("outside/precious", "precious")
            yield brig

    @pytest.mark.parametrize("entries, reason", [
        (lambda outside: [entry("../" * 12 + f"{outside}/new")], "leads out of the image"),
        (lambda outside: [entry("a/../../new")], "leads out of the image"),
        (lambda outside: [symlink("link", outside), entry("link/new")], "through a link"),
        (lambda outside: [symlink("link", outside), entry("link/.wh.precious")], "through a link"),
        (lambda outside: [symlink("up", ".."), entry("up/layer.json")], "through a link"),
        (lambda outside: [hard_link("new", "../" * 12 + f"{outside}/precious")], "leads out"),
        (lambda outside: [symlink("link", outside), hard_link("new", "link/precious")],
         "through a link"),
        (lambda outside: [hard_link("new", outside / "precious")], "no file of the image"),
        (lambda outside: [entry("a/.wh...")], "whiteout of no file"),
        (lambda outside: [entry("../\x1b]0;title\x07")], "leads out of the image"),
    ], ids=["dots", "inner dots", "link", "whiteout", "link up", "hard link", "hard link via link",
            "hard link to nothing", "whiteout of parent", "escape sequence"])
    def test_it_is_refused(self, victim, registry, entries, reason):
        image = Image(layer(*entries(victim.home / "outside")))
        result = victim("image", "pull", registry.push("hostile:1", image), status=1)
        assert reason in result.stderr and "\x1b" not in result.stderr
        assert image.digest not in victim("image", "ls", "--json").stdout
        assert stored(victim, "scratch") == []
        self.assert_untouched(victim)

    def test_an_entry_replaces_a_link_and_is_not_written_through_it(self, victim):
        outside = victim.home / "outside"
        victim.write("image.tar", busybox(
            symlink("file", outside / "precious"), entry("file", "mine", mode=0o600),
            symlink("dir", outside), directory("dir", mode=0o777), entry("dir/new"),
            entry(f"{outside}/precious", "absolute")))
        victim("image", "pull", "rootfs:image.tar")
        self.assert_untouched(victim)

    def test_a_layer_cannot_pass_for_another(self, victim, registry):
        honest = layer(entry("mark", "honest"))
        forged = Image(layer(entry("mark", "forged")), diff_ids=[digest_of(honest)])
        assert "digest" in victim("image", "pull", registry.push("forged:1", forged),
                                  status=1).stderr
        assert mark_of(victim, registry.push("honest:1", Image(busybox(), honest))) == "honest"

    def test_a_layer_borrows_only_what_its_own_image_shows(self, victim, registry):
        borrower = layer(hard_link("mark", "dir/file"))
        for tag in "one", "two":
            image = Image(busybox(entry("dir/file", tag)), borrower)
            assert mark_of(victim, registry.push(f"borrows:{tag}", image), name=tag) == tag
        downloads = registry.downloads_of(image.layers[1])
        victim("image", "pull", registry.push("borrows:more", Image(
            busybox(entry("dir/file", "two")), borrower, layer(entry("more")))))
        assert registry.downloads_of(image.layers[1]) == downloads

        precious = victim.home / "outside/precious"
        for over in entry("dir/.wh..wh..opq"), symlink("dir/file", precious):
            image = Image(layer(entry("dir/file")), layer(over), borrower)
            result = victim("image", "pull", registry.push("borrows:bad", image), status=1)
            assert "no file of the image" in result.stderr

    @staticmethod
    def assert_untouched(victim):
        outside = victim.home / "outside"
        precious = outside / "precious"
        assert list(outside.iterdir()) == [precious] and precious.read_text() == "precious"
        assert (precious.stat().st_nlink, precious.stat().st_mode & 0o777) == (1, 0o644)
        assert outside.stat().st_mode & 0o777 == 0o755
