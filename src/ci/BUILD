pin_env_file(name="env", pin="//:flashinfer", generate_to="flashinfer.env", checked_in=True)
