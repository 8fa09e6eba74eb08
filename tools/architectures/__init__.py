"""The models of make_architectures.py, by family."""
