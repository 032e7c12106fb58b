pin_requirements_file(
    name="cu129", pin="//:flashinfer", cuda="12.9.1", generate_to="cu129.txt", checked_in=True
)

pin_requirements_file(
    name="cu130", pin="//:flashinfer", cuda="13.0.1", generate_to="cu130.txt", checked_in=True
)

pin_docker_images(
    name="runtime",
    pin="//:flashinfer",
    cuda=["12.9.1", "13.0.1"],
    gpus=["h100", "b200"],
    target_stage="runtime",
    # Each source of a COPY needs a target here.
    dependencies=[":cu129", ":cu130", "src/server:version"],
)

pin_bake_file(
    name="bake", images=[":runtime"], platforms=["linux/amd64", "linux/arm64"], checked_in=True
)
