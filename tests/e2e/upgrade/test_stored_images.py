"""The release's image store. After the upgrade its registry is down: nothing can be refetched."""

from types import SimpleNamespace

import pytest

from images import Image, Registry, busybox, cosign, entry, layer, sign
from profiles import shell_profile
from release import add_small_profile, create, stop_and_upgrade, user_of_release

RECIPE = "cat /proc/sys/kernel/random/uuid >/mark; rm /unwanted"


def marked(mark):
    return Image(busybox(), layer(entry("mark", mark)), Env=["COLOUR=blue"])


def boot(brig, image, name, **how):
    """Its user is root, so that it can install without sudo."""
    return create(brig, "rooted", "--offline", "--image", image, name=name, **how)


def images_of(brig):
    return {image["id"]: (image.get("digest"), sorted(image["names"]))
            for image in brig.json("image", "ls")["images"]}


@pytest.fixture(scope="module")
def world(installation):
    with Registry() as registry, user_of_release(installation) as brig:
        add_small_profile(brig, "rooted", guestHome="/root/work")
        pulled = registry.push("pulled:1", marked("pulled"))
        brig("image", "pull", pulled)

        marked("imported").write_layout(brig, "layout", "1")
        imported = f"oci:{brig.home}/layout:1"
        boot(brig, imported, "moved").sh("echo first >/installed")
        moved = boot(brig, pulled, "moved")
        moved.sh("echo second >/installed")

        tag = registry.push("moving:latest", marked("old"))
        pinned = boot(brig, tag, "pinned")
        registry.push("moving:latest", marked("new"))
        brig("image", "pull", tag)

        base = brig.write("base.tar", busybox(entry("unwanted")))
        shell_profile(brig, "built", build={"image": f"rootfs:{base}", "run": RECIPE})
        build_mark = create(brig, "built", "--offline").sh("cat /mark")

        cosign(brig, "generate-key-pair")
        image = marked("signed")
        signed = registry.push("trusted/app:1", image)
        sign(brig, "cosign.key", f"{registry.host}/trusted/app@{image.digest}")
        verifying = {"BRIG_VERIFY": "require", "BRIG_VERIFY_KEY": brig.home / "cosign.pub",
                     "BRIG_VERIFY_REGISTRY": f"{registry.host}/trusted/"}
        brig("image", "pull", signed, env=verifying)

        images = images_of(brig)
        registry.stop()
        stop_and_upgrade(brig)
        yield SimpleNamespace(
            brig=brig, images=images, pulled=pulled, imported=imported, moved=moved, tag=tag,
            pinned=pinned, build_mark=build_mark, signed=signed, verifying=verifying)


def test_all_are_listed(world):
    assert len(world.images) >= 6
    assert world.images.items() <= images_of(world.brig).items()


def test_a_pulled_image_boots_a_new_sandbox(world):
    box = create(world.brig, "built", "--offline", "--image", world.pulled, name="pulled")
    assert box.sh("echo $COLOUR; cat /mark") == "blue\npulled"


def test_a_recipe_is_not_built_again(world):
    box = create(world.brig, "built", "--offline", name="new")
    assert box.sh("cat /mark; test ! -e /unwanted") == world.build_mark


def test_a_signature_that_passed_needs_no_registry(world):
    assert boot(world.brig, world.signed, "signed", env=world.verifying).sh("cat /mark") == "signed"


def test_a_sandbox_keeps_its_image_although_the_tag_has_moved(world):
    assert world.pinned.sh("cat /mark") == "old"
    assert boot(world.brig, world.tag, "latest").sh("cat /mark") == "new"


def test_going_back_to_an_image_finds_what_was_installed_on_it(world):
    assert world.moved.sh("cat /installed /mark") == "second\npulled"
    assert boot(world.brig, world.imported, "moved").sh("cat /installed /mark") == "first\nimported"


def test_prune_spares_what_a_stopped_sandbox_uses_and_then_frees_all(world):
    """This comes last, since it empties the store."""
    world.pinned("stop")
    world.brig("image", "prune")
    assert world.pinned.sh("cat /mark") == "old"
    world.brig("reset")
    world.brig("image", "prune")
    assert images_of(world.brig) == {}
