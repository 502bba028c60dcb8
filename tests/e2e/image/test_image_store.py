"""The store that keeps images, and what an interruption leaves of it."""

import json
import os
import random
import signal

import pytest

import image_store
from harness import need_program, need_root, processes, wait_until
from image_store import (FOREIGN_GROUP, MIB, Relay, mark_of, marked, names, store_of, stored,
                         write_profile)
from images import Image, busybox, entry, layer

network, registry, brig = image_store.network, image_store.registry, image_store.brig


class TestStore:
    def test_ten_sandboxes_share_one_copy_until_it_is_pruned(self, brig, registry):
        document = marked("shared by ten")
        image = registry.push("shared:1", document)
        boots = [brig.spawn("create", "debian", "--name", number, "--image", image)
                 for number in range(10)]
        assert [boot.wait() for boot in boots] == [0] * 10
        assert len(stored(brig, "layers")) == 2 and registry.downloads_of(document.layers[1]) == 1

        listing = brig.json("image", "ls")
        (listed,) = listing["images"]
        assert len(listed["sandboxes"]) == 10 and listed["bytes"] == listing["totalBytes"] > MIB
        assert "DISK" in brig("ls").stdout and image in brig("image", "ls").stdout
        assert brig.json("image", "prune")["freedBytes"] == 0
        assert "brig-debian-7" in brig("image", "rm", image, status=1).stderr

        brig("reset", "--force")
        assert brig.json("image", "prune")["freedBytes"] == listed["bytes"]
        assert stored(brig, "layers") == stored(brig, "scratch") == names(brig) == []

    def test_another_daemons_sandbox_keeps_its_image(self, brig, make_brig, network, registry):
        other = make_brig(network=network, own_store=True,
                          env={"BRIG_IMAGE_STORE": store_of(brig).parent})
        box = other.sandbox("debian", "--image", registry.push("theirs:1", marked("theirs")))
        box("stop")
        other("daemon", "stop")
        brig("image", "pull", registry.push("ours:1", marked("ours")))
        (removed,) = brig.json("image", "prune")["removed"]
        assert removed["names"] == [f"{registry.host}/ours:1"]
        with registry.down():
            assert box.sh("cat /mark") == "theirs"

    def test_rm_takes_a_name_or_an_id_and_keeps_shared_layers(self, brig, registry):
        images = [registry.push(f"removed:{tag}", marked(tag)) for tag in ("a", "b", "c")]
        ids = [brig.json("image", "pull", image)["id"] for image in images]
        assert "no image" in brig("image", "rm", images[0], "absent", status=1).stderr
        brig("image", "rm", images[0], ids[1][:12])
        assert names(brig) == [images[2]] and len(stored(brig, "layers")) == 2
        assert mark_of(brig, images[2], "--pull", "never") == "c"

    def test_rm_refuses_the_image_below_a_sandboxs_engine(self, brig, registry):
        """The record is as --docker leaves it, which would take a VM and minutes."""
        below = registry.push("below:1", marked("below"))
        base = brig.json("image", "pull", below)["id"]
        assert mark_of(brig, registry.push("engine:1", marked("engine"))) == "engine"
        (user,) = store_of(brig).glob("users/*")
        user.write_text(json.dumps({**json.loads(user.read_text()), "base": base}))
        assert "is used by brig-debian" in brig("image", "rm", below, status=1).stderr

    def test_it_may_lie_in_a_private_directory_of_another_group(self, brig, registry):
        need_root()
        parent = brig.mkdir("of-a-team")
        os.chown(parent, -1, FOREIGN_GROUP)
        parent.chmod(0o2700)
        brig.env["BRIG_IMAGE_STORE"] = parent / "images"
        image = registry.push("grouped:1", Image(busybox(entry("mark", uid=7)), User="7"))
        write_profile(brig, image=image, run="echo built > /mark")
        assert brig.sandbox("mine").sh("cat /mark") == "built"
        brig("rm", "mine")
        brig("image", "prune")
        assert [*parent.glob("images/v1/layers/*"), *parent.glob("images/v1/scratch/*")] == []

    def test_damaged_records_cost_only_a_pull(self, brig, registry):
        image = registry.push("damaged:1", marked("fine"))
        brig("image", "pull", image)
        for record in store_of(brig).glob("images/*"):
            record.write_text('{"key": ')
        assert names(brig) == [] and mark_of(brig, image) == "fine"


class TestInterruptions:
    @pytest.mark.parametrize("cause", ["brigd is killed", "Ctrl-C", "the connection drops"])
    def test_a_pull_that_ends_halfway_leaves_a_usable_store(self, brig, network, registry, cause):
        large = layer(entry("noise", random.Random(1).randbytes(8 * MIB)), entry("mark", "whole"))
        registry.push("large:1", Image(busybox(), large))
        with Relay.server_on(network, registry) as relay:
            image = f"127.0.0.1:{relay.port}/large:1"
            relay.resume.clear()
            pull = brig.spawn("image", "pull", image)
            wait_until(relay.stalled.is_set, "half of the layer")
            wait_until(lambda: list(store_of(brig).glob("scratch/*/*/root/noise")), "its file")
            if cause == "brigd is killed":
                brig.kill_daemon()
            elif cause == "Ctrl-C":
                pull.send_signal(signal.SIGINT)
                wait_until(lambda: stored(brig, "scratch") == [], "the pull to be given up")
            relay.resume.set()
            assert pull.wait() != 0
            wait_until(lambda: not brig.processes("brig-layer"), "the unpackers to end")

            assert names(brig) == []
            assert mark_of(brig, image) == "whole"
        assert stored(brig, "scratch") == []

    def test_ctrl_c_ends_a_pull_that_waits_for_an_answer(self, brig, network, registry):
        document = marked("at last")
        registry.push("silent:1", document)
        with Relay.server_on(network, registry) as relay:
            relay.unanswered = f"/v2/silent/blobs/{document.layers[1]['digest']}"
            relay.resume.clear()
            image = f"127.0.0.1:{relay.port}/silent:1"
            pull = brig.spawn("image", "pull", image)
            wait_until(relay.stalled.is_set, "the request for the layer")
            pull.send_signal(signal.SIGINT)
            assert pull.wait() != 0
            wait_until(lambda: stored(brig, "scratch") == [], "the pull to be given up")
            relay.resume.set()
            assert mark_of(brig, image) == "at last"

    @pytest.mark.parametrize("cause", ["brigd is killed", "Ctrl-C"])
    def test_a_killed_build_leaves_no_image_and_no_sandbox(self, brig, cause):
        write_profile(brig, image=f"rootfs:{brig.home}/base.tar",
                      run="echo half > /mark; sleep $(cat /delay); echo whole > /mark")
        brig.write("base.tar", busybox(entry("delay", "7100")))
        build = brig.spawn("image", "build", "mine")
        wait_until(lambda: list(store_of(brig).glob("scratch/**/mark")), "the script to start")
        if cause == "Ctrl-C":
            build.send_signal(signal.SIGINT)
            wait_until(lambda: stored(brig, "scratch") == [], "the build to be given up")
        else:
            brig.kill_daemon()
        assert build.wait() != 0
        assert "recipe:mine" not in names(brig)

        brig.write("base.tar", busybox(entry("delay", "0")))
        assert brig.sandbox("mine").sh("cat /mark") == "whole"
        assert stored(brig, "scratch") == []
        wait_until(lambda: len(brig.processes("brig-shim")) == 1, "the first build's shim to end")

    def test_a_killed_build_of_the_base_leaves_nothing(self, make_brig):
        need_program("mmdebstrap")
        brig = make_brig(own_store=True)
        build = brig.spawn("image", "build", "debian")
        wait_until(lambda: list(store_of(brig).glob("scratch/*/layer/root/etc")), "mmdebstrap")
        (helper,) = brig.processes("brig-layer")
        installer = int(processes.read(helper, f"task/{helper}/children"))
        brig.kill_daemon()
        assert build.wait() != 0
        wait_until(lambda: not processes.is_alive(installer), "the installer to end")

        assert brig.json("image", "prune")["removed"] == []
        assert stored(brig, "scratch") == stored(brig, "layers") == []

    def test_a_layer_that_a_power_cut_may_have_damaged_is_fetched_again(self, brig, registry):
        image = registry.push("cut:1", Image(busybox(entry("mark", "whole"))))
        brig("image", "pull", image)
        (stored_layer,) = (store_of(brig) / "layers").iterdir()
        wait_until(lambda: not (stored_layer / "unflushed").exists(), "the flush", seconds=200)
        brig.write(stored_layer / "unflushed", "an earlier boot\n")
        (stored_layer / "root/mark").write_text("")
        assert mark_of(brig, image) == "whole"
