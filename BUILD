flashinfer_pin(
    name="flashinfer",
    version="0.6.4",
    # These show other versions on purpose.
    exclude=["README.md", "benchmarks", "docs", "pants-plugins", "tests"],
    follow={"src/server/kernels.py": ['TUNED_FOR = "{version}"']},
)

files(
    name="plugin-sources",
    sources=["pyproject.toml", "README.md", "pants-plugins/**/*.py", "pants-plugins/**/py.typed"],
)

python_distribution(
    name="wheel",
    dependencies=[":plugin-sources"],
    provides=python_artifact(name="pants-flashinfer"),
    generate_setup=False,
    sdist=False,
)
