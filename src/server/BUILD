python_sources()

pin_python_module(
    name="version", pin="//:flashinfer", generate_to="_flashinfer.py", checked_in=True
)
