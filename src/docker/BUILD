pin_docker_images(
    name="runtime",
    pin="//:flashinfer",
    cuda=["12.9.1", "13.0.1"],
    gpus=["h100", "b200"],
    dependencies=["src/server:version"],
)
