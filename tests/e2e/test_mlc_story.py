"""The worked example of docs/hardware.md."""

from support.docs import snippets

_, BUILD, BAN = snippets("docs/hardware.md", "python")
BUILD += 'pin_env_file(name="env", pin=":flashinfer", generate_to="fi.env", checked_in=True)'
SOURCE = (
    "git clone https://github.com/flashinfer-ai/flashinfer.git\ngit -C flashinfer checkout {}\n"
)


def test_from_a_release_that_is_too_old_to_a_commit_and_back(repo, upstream):
    url, commit = upstream
    repo.write(
        {"BUILD": BUILD, "Dockerfile": "FROM scratch\n", "build.sh": SOURCE.format("v0.2.14")}
    )
    repo.lock()
    floors = "thor needs FlashInfer 0.3.1 or later", "spark needs FlashInfer 0.3.1 or later"
    repo.fails("check", "::", saying=floors)

    repo.ok("pin", "--to=0.3.1", "check", "::")
    repo.refuses("pin", "--to=0.2.14", saying=floors)

    repo.replace("BUILD", 'version="0.3.1"', f'version="0.3.1", {BAN}')
    banned = "flashinfer-python 0.3.1 with apache-tvm-ffi 0.1.6: TVM renamed ffi::NDArray"
    repo.fails("check", "::", saying=banned)

    repo.ok("pin", f"--to={url}@{commit}", "check", "::")
    assert f"FLASHINFER_GIT_REF={commit}\n" in repo.read("fi.env")
    assert repo.read("build.sh") == SOURCE.format(commit)
    assert repo.ok("peek", "//:edge#cu130").json()[0]["image_tags"] == [
        f"0.3.1-g{commit[:9]}-cu130"
    ]
    repo.refuses("pin", "--to=0.3.1", saying=banned)

    repo.ok("pin", "--to=0.6.4", "check", "::")
    assert repo.read("build.sh") == SOURCE.format("v0.6.4")
    assert 'version="0.6.4"' in repo.read("BUILD")


def test_a_manifest_goes_to_a_commit_and_back(repo, upstream):
    manifest = "flashinfer-python==0.6.4 ; sys_platform != 'win32'  # kernels\n"
    build = 'flashinfer_pin(name="fi")\npython_requirements(name="r")\n'
    repo.write({"BUILD": build, "requirements.txt": manifest})
    repo.ok("pin", "--to={}@{}".format(*upstream), "check", "::")
    assert "flashinfer-python @ {}@{} ;".format(*upstream) in repo.read("requirements.txt")
    repo.ok("pin", "--to=0.6.4", "check", "::")
    assert repo.read("requirements.txt") == manifest
