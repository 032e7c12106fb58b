flashinfer_pin(
    name="flashinfer",
    version="0.6.4",
    # These show other versions on purpose.
    exclude=["README.md", "benchmarks", "docs", "pants-plugins", "tests"],
    follow={"src/server/kernels.py": ['TUNED_FOR = "{version}"']},
)

python_sources(name="plugin", sources=["pants-plugins/**/*.py"])

files(name="packaging", sources=["pyproject.toml", "README.md", "pants-plugins/**/py.typed"])

python_distribution(
    name="wheel",
    dependencies=[":packaging", ":plugin"],
    provides=python_artifact(name="pants-flashinfer"),
    generate_setup=False,
    sdist=False,
)
